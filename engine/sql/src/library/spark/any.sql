-- A bytearray that may hold a value of any type: the type's name and the value's text.
INLINE pig_any(kind, text) AS transform(array(text), _held ->
  CASE WHEN _held IS NOT NULL THEN named_struct('type', kind, 'text', _held) END)[0];

INLINE pig_any_to_chararray(held) AS transform(array(held), _any -> CASE
  WHEN _any['type'] IN ('tuple', 'bag', 'map') THEN raise_error('a tuple, a bag or a map cannot be cast to chararray')
  ELSE _any['text'] END)[0];

INLINE pig_any_number(held) AS CASE held['type']
  WHEN 'boolean' THEN CAST(held['text'] = 'true' AS DOUBLE)
  WHEN 'float' THEN CAST(held['text'] AS FLOAT)
  ELSE CAST(held['text'] AS DOUBLE) END;

INLINE pig_any_to_int(held) AS transform(array(held), _any -> CASE _any['type']
  WHEN 'bytearray' THEN pig_int(_any['text'])
  WHEN 'chararray' THEN pig_chararray_to_int(_any['text'])
  WHEN 'long' THEN CAST(CAST(_any['text'] AS BIGINT) AS INT)
  ELSE CAST(pig_any_number(_any) AS INT) END)[0];

INLINE pig_any_to_long(held) AS transform(array(held), _any -> CASE _any['type']
  WHEN 'bytearray' THEN pig_long(_any['text'])
  WHEN 'chararray' THEN pig_chararray_to_long(_any['text'])
  WHEN 'long' THEN CAST(_any['text'] AS BIGINT)
  ELSE CAST(pig_any_number(_any) AS BIGINT) END)[0];

INLINE pig_any_to_double(held) AS transform(array(held), _any ->
  CASE WHEN _any['type'] IN ('bytearray', 'chararray') THEN pig_double(_any['text']) ELSE pig_any_number(_any) END)[0];
