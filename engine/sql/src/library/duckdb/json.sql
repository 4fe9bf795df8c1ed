-- The tokens of a line of JSON, up to its first error. A key has a colon before it.
CREATE OR REPLACE TEMP MACRO pig_json_tokens(line) AS list_reduce(
  regexp_extract_all(line, '(?s)"(?:[^"\\]|\\.)*"|[A-Za-z0-9+.-]+|[^ \t\n\f\r]'),
  lambda _json, _next: CASE
    WHEN _json['wants'] = _next AND _next IN (':', ',')
      THEN struct_update(_json, wants := CASE WHEN _next = ',' AND _json['open'][-1] = '}' THEN 'key' ELSE 'value' END)
    WHEN _json['wants'] IN (',', 'first key', 'first value') AND _next = _json['open'][-1] THEN {
      'tokens': list_append(_json['tokens'], _next), 'open': left(_json['open'], -1),
      'wants': CASE WHEN length(_json['open']) = 1 THEN 'value' ELSE ',' END}
    WHEN ends_with(_json['wants'], 'value') AND _next IN ('{', '[') AND length(_json['open']) < 100 THEN {
      'tokens': list_append(_json['tokens'], _next), 'open': _json['open'] || translate(_next, '{[', '}]'),
      'wants': CASE _next WHEN '{' THEN 'first key' ELSE 'first value' END}
    WHEN ends_with(_json['wants'], 'key') AND pig_is_json_string(_next)
      THEN struct_update(_json, tokens := list_append(_json['tokens'], ':' || _next), wants := ':')
    WHEN ends_with(_json['wants'], 'value')
      AND (pig_is_json_string(_next) OR regexp_full_match(_next, 'true|false|null|-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?'))
      THEN struct_update(_json, tokens := list_append(_json['tokens'], _next), wants := CASE _json['open'] WHEN '' THEN 'value' ELSE ',' END)
    ELSE struct_update(_json, wants := 'nothing') END,
  {'tokens': []::VARCHAR[], 'open': '', 'wants': 'value'})['tokens'];

-- Whether a token is a valid string of JSON.
CREATE OR REPLACE TEMP MACRO pig_is_json_string(token) AS regexp_full_match(token,
  '"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u(?i:[0-9a-cef][0-9a-f]{3}|d[0-7][0-9a-f]{2}|d[89ab][0-9a-f]{2}\\(?-i:u)d[c-f][0-9a-f]{2}))*"');

-- The text of a token, as JsonLoader takes it.
CREATE OR REPLACE TEMP MACRO pig_json_text(token) AS
  CASE WHEN token[1] IN ('"', ':') THEN json_extract_string(ltrim(token, ':'), '$') ELSE nullif(token, 'null') END;

-- Whether JsonLoader takes a token for a field of a simple type. It reads no further if it does not.
CREATE OR REPLACE TEMP MACRO pig_json_fits(token, type) AS coalesce(token = 'null' OR CASE
  WHEN type = 'boolean' THEN token IN ('true', 'false')
  WHEN type = 'datetime' THEN pig_datetime(pig_json_text(token)) IS NOT NULL
  WHEN type = 'bigdecimal' THEN regexp_full_match(pig_json_text(token), '[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?')
  WHEN type IN ('chararray', 'bytearray') THEN token IS NOT NULL
  WHEN NOT regexp_matches(token, '^[-\d]') THEN false
  WHEN type = 'int' THEN abs(trunc(token::DOUBLE) + 0.5) < 2147483648
  WHEN type = 'long' THEN abs(token::DOUBLE) <= 9223372036854775808e0
  ELSE true END, false);

-- Reads fields of simple types by position, from the token at `start`. Gives their texts, and the place
-- of the next token, which is null after an error.
CREATE OR REPLACE TEMP MACRO pig_json_simple(tokens, start, types) AS list_reduce(types, lambda _row, _type: CASE
    WHEN tokens[_row['next']] = 'null' THEN {'next': _row['next'] + 1, 'texts': list_append(_row['texts'], NULL)}
    WHEN pig_json_fits(tokens[_row['next'] + 1], _type)
      THEN {'next': _row['next'] + 2, 'texts': list_append(_row['texts'], pig_json_text(tokens[_row['next'] + 1]))}
    ELSE {'next': NULL, 'texts': list_append(_row['texts'], NULL)} END,
  {'next': start::BIGINT, 'texts': []::VARCHAR[]});

-- The texts of JsonLoader's fields, if all are of simple types.
CREATE OR REPLACE TEMP MACRO pig_json_fields(line, types) AS list_transform([pig_json_tokens(line)], lambda _tokens:
  pig_json_simple(_tokens, CASE WHEN _tokens[1] = '{' THEN 2 END, types)['texts'])[1];

-- Reads the tuples of a bag, or just one tuple, from the token at `start`.
CREATE OR REPLACE TEMP MACRO pig_json_tuples(tokens, start, types, is_bag) AS list_reduce(tokens, lambda _bag, _turn: CASE
    WHEN _bag['is_done'] THEN _bag
    WHEN tokens[_bag['next']] = ']' THEN {'next': _bag['next'] + 1, 'rows': _bag['rows'], 'is_done': true}
    ELSE list_transform([CASE WHEN tokens[_bag['next']] = '{' THEN types ELSE types[:1] END], lambda _types:
      list_transform([pig_json_simple(CASE WHEN tokens[_bag['next']] = '{' THEN tokens ELSE ['', tokens[_bag['next']]] END,
        CASE WHEN tokens[_bag['next']] = '{' THEN _bag['next'] + 1 ELSE 1 END, _types)], lambda _tuple: CASE
        WHEN _tuple['next'] IS NULL THEN {'next': NULL, 'rows': NULL, 'is_done': true}
        WHEN tokens[_bag['next']] <> '{' THEN {'next': _bag['next'] + 1, 'rows': list_append(_bag['rows'], _tuple['texts']), 'is_done': false}
        WHEN tokens[_tuple['next']] = '}' THEN {'next': _tuple['next'] + 1, 'rows': list_append(_bag['rows'], _tuple['texts']), 'is_done': NOT is_bag}
        ELSE {'next': _tuple['next'] + 1, 'rows': NULL, 'is_done': true} END)[1])[1] END,
  {'next': start::BIGINT, 'rows': []::VARCHAR[][], 'is_done': false});

-- Reads the keys and values of a map from the token at `start`. The first closing brace ends it.
CREATE OR REPLACE TEMP MACRO pig_json_entries(tokens, start) AS list_transform([list_position(tokens[start:], '}')], lambda _size: {
  'next': start + _size,
  'rows': list_filter(list_transform(range(start, start + _size - 1), lambda _at: CASE WHEN tokens[_at][1] <> ':' THEN
    [pig_json_text(list_filter(tokens[start:_at], lambda _key: _key[1] = ':')[-1]), pig_json_text(tokens[_at])] END),
    lambda _pair: _pair IS NOT NULL),
  'is_done': true})[1];

-- JsonLoader's fields, each as rows of texts. `fields` has the name of each one's type, and then those of its own fields.
CREATE OR REPLACE TEMP MACRO pig_json_nested_fields(line, fields) AS list_transform([pig_json_tokens(line)], lambda _tokens:
  list_reduce(fields, lambda _record, _field: list_transform([CASE
      WHEN _tokens[_record['next']] = 'null' THEN {'next': _record['next'] + 1, 'rows': NULL, 'is_done': true}
      WHEN (_field[1] || _tokens[_record['next'] + 1]) IN ('tuple{', 'bag[')
        THEN pig_json_tuples(_tokens, _record['next'] + 1 + (_field[1] = 'bag')::INTEGER, _field[2:], _field[1] = 'bag')
      WHEN _field[1] || _tokens[_record['next'] + 1] = 'map{' THEN pig_json_entries(_tokens, _record['next'] + 2)
      WHEN _field[1] IN ('tuple', 'bag', 'map') THEN {'next': _record['next'] + 2, 'rows': NULL, 'is_done': true}
      WHEN pig_json_fits(_tokens[_record['next'] + 1], _field[1])
        THEN {'next': _record['next'] + 2, 'rows': [[pig_json_text(_tokens[_record['next'] + 1])]], 'is_done': true}
      END], lambda _read: {'next': _read['next'], 'values': list_concat(_record['values'], [_read['rows']])})[1],
    {'next': CASE WHEN _tokens[1] = '{' THEN 2::BIGINT END, 'values': []::VARCHAR[][][]})['values'])[1];

INLINE pig_json_float(text) AS pig_double_to_float(CAST(text AS DOUBLE));
