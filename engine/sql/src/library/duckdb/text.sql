-- A key to compare or sort a chararray by. Java orders text by UTF-16 and DuckDB by UTF-8, which
-- disagree on whether U+E000 to U+FFFF come before or after characters such as emoji.
CREATE OR REPLACE TEMP MACRO pig_chararray_key(text) AS regexp_replace(
  replace(text, chr(1114111), chr(1114111) || ' '), '[\x{E000}-\x{FFFF}]', chr(1114111) || '\0', 'g');

-- The length of a chararray in UTF-16 units, as Java counts it.
CREATE OR REPLACE TEMP MACRO pig_length(text) AS length(regexp_replace(text, '[\x{10000}-\x{10FFFF}]', '..', 'g'));

INLINE pig_byte_length(text) AS strlen(text);

-- The UTF-16 units of a text. The second half of a character is an empty text.
CREATE OR REPLACE TEMP MACRO pig_units(text) AS flatten(list_transform(regexp_extract_all(text, '(?s).'),
  lambda _c: CASE WHEN strlen(_c) = 4 THEN [_c, ''] ELSE [_c] END));

-- SUBSTRING, whose positions are UTF-16 units from 0. Half of a character becomes a question mark.
CREATE OR REPLACE TEMP MACRO pig_substring(text, start, stop) AS
  list_transform([{'text': text, 'start': start::BIGINT, 'stop': stop::BIGINT}], lambda _s: CASE
    WHEN _s['start'] < 0 OR _s['start'] > _s['stop'] OR _s['start'] > pig_length(_s['text']) OR _s['start'] + _s['stop'] IS NULL THEN NULL
    WHEN length(_s['text']) = pig_length(_s['text']) THEN substr(_s['text'], _s['start'] + 1, _s['stop'] - _s['start'])
    ELSE array_to_string(list_transform(pig_units(_s['text'])[_s['start'] + 1:_s['stop']], lambda _unit, _place: CASE
      WHEN _place = 1 AND _unit = '' OR _place = _s['stop'] - _s['start'] AND strlen(_unit) = 4 THEN '?' ELSE _unit END), '')
    END)[1];

-- INDEXOF, whose result is in UTF-16 units from 0, or -1.
CREATE OR REPLACE TEMP MACRO pig_indexof(text, part) AS list_transform([{'text': text, 'part': part}], lambda _s: CASE strpos(_s['text'], _s['part'])
  WHEN 0 THEN -1 ELSE pig_length(left(_s['text'], strpos(_s['text'], _s['part']) - 1))::INTEGER END)[1];

-- INDEXOF from a position.
CREATE OR REPLACE TEMP MACRO pig_indexof_from(text, part, start) AS list_transform(
  list_transform([{'text': text, 'part': part, 'start': start}], lambda _s: {
    'text': _s['text'], 'part': _s['part'],
    'before': array_to_string(pig_units(_s['text'])[1:CASE WHEN _s['start'] < 0 THEN 0 ELSE _s['start'] END], '')}),
  lambda _f: (pig_indexof(substr(_f['text'], length(_f['before']) + 1), _f['part'])
    + CASE WHEN contains(substr(_f['text'], length(_f['before']) + 1), _f['part']) THEN pig_length(_f['before']) ELSE 0 END)::INTEGER)[1];

-- LAST_INDEX_OF, whose result is in UTF-16 units from 0, or -1.
CREATE OR REPLACE TEMP MACRO pig_last_index_of(text, part) AS list_transform([{'text': text, 'part': part}], lambda _s: CASE
  WHEN NOT contains(_s['text'], _s['part']) THEN -1
  ELSE pig_length(left(_s['text'], list_filter(range(length(_s['text']) + 1),
    lambda _place: substr(_s['text'], _place + 1, length(_s['part'])) = _s['part'])[-1]))::INTEGER END)[1];

INLINE pig_startswith(text, part) AS starts_with(text, part);

INLINE pig_endswith(text, part) AS ends_with(text, part);

-- TRIM, which removes spaces and control characters.
CREATE OR REPLACE TEMP MACRO pig_trim(text) AS regexp_replace(text, '^[\x00- ]+|[\x00- ]+$', '', 'g');

INLINE pig_ltrim(text) AS ltrim(text, ' ');

-- RTRIM, which also removes spaces before a final line terminator.
CREATE OR REPLACE TEMP MACRO pig_rtrim(text) AS regexp_replace(text, ' +(\r\n|[\n\r\x{85}\x{2028}\x{2029}])?$', '\1');

-- UPPER. Java turns some letters into several, which DuckDB's upper does not.
CREATE OR REPLACE TEMP MACRO pig_upper(text) AS list_transform([text], lambda _text: CASE
  WHEN regexp_matches(_text, '[ŉǰΐΰևẖ-ẚ\x{1F50}\x{1F52}\x{1F54}\x{1F56}\x{1F80}-\x{1FFC}\x{FB03}-\x{FB17}]')
    THEN error('UPPER has no exact translation for a letter of ' || _text)
  ELSE upper(replace(replace(replace(replace(_text, 'ß', 'ss'), 'ﬀ', 'ff'), 'ﬁ', 'fi'), 'ﬂ', 'fl')) END)[1];

-- LOWER. Java keeps the dot of İ, and ends a Greek word with ς.
CREATE OR REPLACE TEMP MACRO pig_lower(text) AS lower(regexp_replace(replace(text, 'İ', 'i' || chr(775)),
  '([\p{Lu}\p{Ll}\p{Lt}][\p{Mn}\p{Me}\p{Cf}\p{Lm}\p{Sk}\x27.:·‘’]*)Σ([\p{Mn}\p{Me}\p{Cf}\p{Lm}\p{Sk}\x27.:·‘’]*(?:$|[^\p{Lu}\p{Ll}\p{Lt}\p{Mn}\p{Me}\p{Cf}\p{Lm}\p{Sk}\x27.:·‘’]))',
  '\1ς\2', 'g'));

-- Java's change of one character to upper case, which leaves those that would become several.
CREATE OR REPLACE TEMP MACRO pig_upper_char(letter) AS
  CASE WHEN strlen(letter) = 4 OR regexp_matches(letter, '[ß\x{1F80}-\x{1FAF}\x{1FB3}\x{1FC3}\x{1FF3}]') THEN letter ELSE upper(letter) END;

-- Java's change of one character to lower case.
CREATE OR REPLACE TEMP MACRO pig_lower_char(letter) AS CASE WHEN strlen(letter) = 4 THEN letter ELSE lower(letter) END;

-- UCFIRST.
CREATE OR REPLACE TEMP MACRO pig_ucfirst(text) AS list_transform([text], lambda _text: pig_upper_char(_text[1]) || _text[2:])[1];

-- LCFIRST.
CREATE OR REPLACE TEMP MACRO pig_lcfirst(text) AS list_transform([text], lambda _text: pig_lower_char(_text[1]) || _text[2:])[1];

-- The characters of a text, in the form in which EqualsIgnoreCase compares them.
CREATE OR REPLACE TEMP MACRO pig_folded(text) AS
  list_transform(regexp_extract_all(text, '(?s).'), lambda _c: pig_lower_char(pig_upper_char(_c)));

INLINE pig_equalsignorecase(a, b) AS pig_folded(a) = pig_folded(b);

INLINE pig_matches(text, pattern) AS regexp_matches(text, pattern);

INLINE pig_replace(text, pattern, replacement) AS regexp_replace(text, pattern, replacement, 'g');

INLINE pig_group(text, pattern, number) AS regexp_extract_all(text, pattern, number)[1];

-- Text for a pattern with $. Java's $ also matches before a final line terminator, and RE2's does not.
CREATE OR REPLACE TEMP MACRO pig_single_line(text) AS CASE WHEN regexp_matches(text, '[\n\r\x{85}\x{2028}\x{2029}]')
  THEN error('a pattern with $ has no exact translation for text with a line terminator') ELSE text END;

-- Java's split. A positive limit is the most pieces, and a limit of 0 drops empty pieces at the end.
CREATE OR REPLACE TEMP MACRO pig_split(text, pattern, most) AS list_transform(
  list_transform([text], lambda _text: {'pieces': regexp_split_to_array(_text, pattern), 'gaps': regexp_extract_all(_text, pattern)}),
  lambda _split: CASE
    WHEN most < 0 OR len(_split['pieces']) <= greatest(most, 1) THEN _split['pieces']
    WHEN most = 0 THEN _split['pieces'][1:coalesce(list_filter(range(1, len(_split['pieces']) + 1), lambda _place: _split['pieces'][_place] <> '')[-1], 0)]
    WHEN _split['pieces'] IS NOT NULL THEN list_append(_split['pieces'][1:most - 1], array_to_string(
      list_transform(_split['pieces'][most:], lambda _piece, _place: concat(_piece, _split['gaps'][most + _place - 1])), ''))
    END)[1];

-- The first group of every match, or null if there is no match.
CREATE OR REPLACE TEMP MACRO pig_search(text, pattern) AS nullif(regexp_extract_all(text, pattern, 1), []);

INLINE pig_int_length(text) AS CAST(pig_length(text) AS INTEGER);

-- Piggybank's Reverse, which unlike DuckDB's does not keep a letter and its accents together.
CREATE OR REPLACE TEMP MACRO pig_reverse(text) AS array_to_string(list_reverse(regexp_extract_all(text, '(?s).')), '');

INLINE pig_isnumeric(text) AS coalesce(regexp_full_match(text, '-?\d+(\.\d+)?'), false);

INLINE pig_isint(text) AS TRY_CAST(regexp_extract(text, '^[+-]?\d+$') AS INTEGER) IS NOT NULL;

INLINE pig_islong(text) AS TRY_CAST(regexp_extract(text, '^[+-]?\d+$') AS BIGINT) IS NOT NULL;

INLINE pig_isfloat(text) AS pig_number(text) IS NOT NULL;

INLINE pig_isdouble(text) AS pig_number(text) IS NOT NULL;
