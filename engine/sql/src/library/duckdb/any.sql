-- A bytearray that may hold a value of any type: the type's name and the value's text.
CREATE OR REPLACE TEMP MACRO pig_any(type, text) AS list_transform([text], lambda _held:
  CASE WHEN _held IS NOT NULL THEN {'type': type, 'text': _held} END)[1];

-- The text of a bytearray, if its value is not of one of the refused types.
CREATE OR REPLACE TEMP MACRO pig_any_text(value, refused) AS list_transform([value], lambda _value: CASE
  WHEN list_contains(refused, _value['type']) THEN error('a ' || _value['type'] || ' in a bytearray cannot be cast to this type')
  ELSE _value['text'] END)[1];

INLINE pig_any_to_chararray(held) AS pig_any_text(held, ['tuple', 'bag', 'map']);

INLINE pig_any_bytes(held) AS pig_any_text(held, ['boolean', 'int', 'long', 'float', 'double', 'chararray']);

-- A bytearray of any simple type as an int.
CREATE OR REPLACE TEMP MACRO pig_any_to_int(value) AS list_transform([value], lambda _any: CASE _any['type']
  WHEN 'bytearray' THEN pig_int(_any['text'])
  WHEN 'chararray' THEN pig_chararray_to_int(_any['text'])
  WHEN 'long' THEN pig_wrap_int(_any['text']::BIGINT)
  ELSE pig_double_to_int(pig_any_number(_any)) END)[1];

-- A bytearray of any simple type as a long.
CREATE OR REPLACE TEMP MACRO pig_any_to_long(value) AS list_transform([value], lambda _any: CASE _any['type']
  WHEN 'bytearray' THEN pig_long(_any['text'])
  WHEN 'chararray' THEN pig_chararray_to_long(_any['text'])
  WHEN 'long' THEN _any['text']::BIGINT
  ELSE pig_double_to_long(pig_any_number(_any)) END)[1];

-- A bytearray of any simple type as a float.
CREATE OR REPLACE TEMP MACRO pig_any_to_float(value) AS list_transform([value], lambda _any: CASE _any['type']
  WHEN 'bytearray' THEN pig_float(_any['text'])
  WHEN 'chararray' THEN pig_number(_any['text'])::FLOAT
  WHEN 'long' THEN _any['text']::BIGINT::FLOAT
  ELSE pig_double_to_float(pig_any_number(_any)) END)[1];

-- A bytearray of any simple type as a double.
CREATE OR REPLACE TEMP MACRO pig_any_to_double(value) AS list_transform([value], lambda _any:
  CASE WHEN _any['type'] IN ('bytearray', 'chararray') THEN pig_double(_any['text']) ELSE pig_any_number(_any) END)[1];

-- A bytearray of any simple type as a boolean.
CREATE OR REPLACE TEMP MACRO pig_any_to_boolean(value) AS list_transform([value], lambda _any:
  CASE WHEN _any['type'] IN ('bytearray', 'chararray') THEN pig_boolean(_any['text']) ELSE pig_any_number(_any) <> 0 END)[1];

-- The boolean or the number in a bytearray, as a double.
CREATE OR REPLACE TEMP MACRO pig_any_number(value) AS CASE value['type']
  WHEN 'boolean' THEN (value['text'] = 'true')::DOUBLE
  WHEN 'float' THEN value['text']::FLOAT::DOUBLE
  ELSE value['text']::DOUBLE END;

-- SIZE of a bytearray of any simple type.
CREATE OR REPLACE TEMP MACRO pig_any_size(value) AS list_transform([value], lambda _any: CASE
  WHEN _any['type'] = 'bytearray' THEN strlen(_any['text'])
  WHEN _any['type'] = 'chararray' THEN pig_length(_any['text'])
  WHEN _any IS NOT NULL THEN 1 END)[1];

-- A key to sort a bytearray of any simple type by. Pig sorts by type first.
CREATE OR REPLACE TEMP MACRO pig_any_key(value) AS list_transform([value], lambda _any: CASE WHEN _any IS NOT NULL THEN {
  'type': list_position(['boolean', 'int', 'long', 'float', 'double', 'bytearray', 'chararray'], _any['type']),
  'whole': CASE WHEN _any['type'] IN ('int', 'long') THEN _any['text']::BIGINT END,
  'real': CASE WHEN _any['type'] IN ('float', 'double') THEN pig_double_key(_any['text']::DOUBLE) END,
  'text': CASE WHEN _any['type'] = 'chararray' THEN pig_chararray_key(_any['text']) ELSE _any['text'] END} END)[1];
