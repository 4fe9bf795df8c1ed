INLINE pig_transform(items, each) AS list_transform(items, each);

INLINE pig_filter(items, test) AS list_filter(items, test);

INLINE pig_let(bound, body) AS list_transform([bound], body)[1];

INLINE pig_unnest(items) AS unnest(items);

INLINE pig_list_size(items) AS len(items);

INLINE pig_list_head(items, size) AS list_slice(items, 1, size);

INLINE pig_list_from(items, place) AS list_slice(items, place, 2147483647);

-- Whether a bag or a map of this size is empty. In Pig, that is an error for a null.
CREATE OR REPLACE TEMP MACRO pig_is_zero_size(size) AS coalesce(size = 0, error('IsEmpty: null is neither empty nor not'));

-- Whether a tuple of unknown width is null, or has a null field.
CREATE OR REPLACE TEMP MACRO pig_has_null(fields) AS coalesce(list_count(fields) < len(fields), true);

-- A key within another key. Pig sorts a null first there too.
CREATE OR REPLACE TEMP MACRO pig_nulls_first(key) AS {'is_given': key IS NOT NULL, 'key': key};

-- The key of a tuple of unknown width, from those of its fields. A shorter tuple comes first.
CREATE OR REPLACE TEMP MACRO pig_tuple_key(keys) AS list_transform([keys], lambda _keys:
  CASE WHEN _keys IS NOT NULL THEN {'size': len(_keys), 'keys': _keys} END)[1];

-- The key of a bag or a map, from those of its items, whose order does not count.
CREATE OR REPLACE TEMP MACRO pig_bag_key(keys) AS pig_tuple_key(list_sort(keys));

-- Sorts a list of {key, item} by key, and keeps the items. Those with equal keys keep their order.
CREATE OR REPLACE TEMP MACRO pig_sorted_items(keyed) AS list_transform(
  list_sort(list_transform(keyed, lambda _pair, _place: {'key': _pair['key'], 'place': _place, 'item': _pair['item']})),
  lambda _pair: _pair['item']);

INLINE pig_sum_long(number) AS pig_wrap_long(sum(number));

INLINE pig_sum_double(number) AS sum(number);

INLINE pig_min(item) AS min(item);

INLINE pig_max(item) AS max(item);

-- The double of a key, where -2 marks NaN. DuckDB's arg_min and arg_max would lose the sign of -0.0.
CREATE OR REPLACE TEMP MACRO pig_double_of_key(key) AS
  CASE key[2] WHEN -2 THEN 'NaN'::DOUBLE WHEN -1 THEN '-0.0'::DOUBLE ELSE key[1] END;

-- The least double, as in Java: NaN wins, and -0.0 is less than 0.0.
CREATE OR REPLACE TEMP MACRO pig_min_double(number) AS pig_double_of_key(
  min(CASE WHEN isnan(number) THEN ['-Infinity'::DOUBLE, -2] ELSE pig_double_key(number) END));

-- The greatest double, as in Java: NaN wins, and 0.0 is greater than -0.0.
CREATE OR REPLACE TEMP MACRO pig_max_double(number) AS pig_double_of_key(max(pig_double_key(number)));

INLINE pig_min_float(number) AS CAST(pig_min_double(number) AS FLOAT);

INLINE pig_max_float(number) AS CAST(pig_max_double(number) AS FLOAT);

INLINE pig_list_min_float(numbers) AS pig_list_min_double(numbers);

INLINE pig_list_max_float(numbers) AS pig_list_max_double(numbers);

INLINE pig_any_value(item) AS any_value(item);

-- Within a struct or a list, any_value would lose the sign of -0.0.
INLINE pig_any_nested_value(item) AS list(item)[1];

-- The least chararray in Java's order.
CREATE OR REPLACE TEMP MACRO pig_min_chararray(text) AS arg_min(text, pig_chararray_key(text));

-- The greatest chararray in Java's order.
CREATE OR REPLACE TEMP MACRO pig_max_chararray(text) AS arg_max(text, pig_chararray_key(text));

INLINE pig_quantile(number, fraction) AS pig_list_quantile(list(number), fraction);

INLINE pig_list_count(items) AS list_count(items);

INLINE pig_list_sum_long(numbers) AS pig_wrap_long(list_sum(numbers));

INLINE pig_list_sum_double(numbers) AS list_sum(numbers);

INLINE pig_list_min(items) AS list_min(items);

INLINE pig_list_max(items) AS list_max(items);

-- The values of a list that are not null.
CREATE OR REPLACE TEMP MACRO pig_given(items) AS list_filter(items, lambda _item: _item IS NOT NULL);

-- The floats or doubles of a list, in Pig's order and without nulls.
CREATE OR REPLACE TEMP MACRO pig_sorted_doubles(numbers) AS
  pig_sorted_items(list_transform(pig_given(numbers), lambda _x: {'key': pig_double_key(_x), 'item': _x}));

-- The least float or double of a list. NaN wins, as in Java.
CREATE OR REPLACE TEMP MACRO pig_list_min_double(numbers) AS list_transform([pig_sorted_doubles(numbers)], lambda _sorted:
  CASE WHEN isnan(_sorted[-1]) THEN _sorted[-1] ELSE _sorted[1] END)[1];

INLINE pig_list_max_double(numbers) AS pig_sorted_doubles(numbers)[-1];

-- The chararrays of a list, in Java's order and without nulls.
CREATE OR REPLACE TEMP MACRO pig_sorted_chararrays(texts) AS
  pig_sorted_items(list_transform(pig_given(texts), lambda _x: {'key': pig_chararray_key(_x), 'item': _x}));

INLINE pig_list_min_chararray(texts) AS pig_sorted_chararrays(texts)[1];

INLINE pig_list_max_chararray(texts) AS pig_sorted_chararrays(texts)[-1];

-- The quantile of a list, which lies between the two values around its place.
CREATE OR REPLACE TEMP MACRO pig_list_quantile(numbers, fraction) AS list_transform(
  list_transform([pig_sorted_doubles(numbers)], lambda _sorted: {
    'low': _sorted[floor(fraction * (len(_sorted) - 1))::BIGINT + 1],
    'high': _sorted[ceil(fraction * (len(_sorted) - 1))::BIGINT + 1],
    'weight': fraction * (len(_sorted) - 1) % 1}),
  lambda _q: CASE WHEN pig_double_key(_q['low']) = pig_double_key(_q['high']) THEN _q['low']
    ELSE _q['low'] * (1 - _q['weight']) + _q['high'] * _q['weight'] END)[1];

-- The distinct tuples of one bag that another lacks. A null bag counts as empty.
CREATE OR REPLACE TEMP MACRO pig_bag_subtract(kept, removed) AS
  list_transform([{'kept': coalesce(kept, []), 'removed': coalesce(removed, [])}], lambda _bags:
    list_filter(_bags['kept'], lambda _row, _place:
      list_position(_bags['kept'], _row) = _place AND NOT list_contains(_bags['removed'], _row)))[1];

INLINE pig_bag_distinct(items) AS pig_bag_subtract(items, []);

-- The distinct tuples that only one of two bags has.
CREATE OR REPLACE TEMP MACRO pig_bag_diff(a, b) AS list_concat(pig_bag_subtract(a, b), pig_bag_subtract(b, a));

-- The entries of a map, in the order of the buckets of Java's HashMap.
CREATE OR REPLACE TEMP MACRO pig_map_entries(entries) AS list_transform([map_entries(entries)], lambda _entries:
  pig_sorted_items(list_transform(_entries, lambda _entry: {
    'key': pig_hash_bucket(_entry['key']) % greatest(16, pow(2, ceil(log2(len(_entries) / 0.75))))::BIGINT,
    'item': _entry})))[1];

-- A list without repeats.
CREATE OR REPLACE TEMP MACRO pig_first_occurrences(items) AS list_transform([items], lambda _items:
  list_filter(_items, lambda _item, _place: list_position(_items, _item) = _place))[1];

-- Stitch, which adds to each tuple of one bag the fields of the tuple at its place in another.
CREATE OR REPLACE TEMP MACRO pig_stitch(a, b) AS list_transform([{'a': a, 'b': b}], lambda _bags:
  list_transform(_bags['a'], lambda _row, _place: list_concat(_row, _bags['b'][_place])))[1];

INLINE pig_over(items, each) AS list_transform(items, each);

-- A map of a list of {key, value}. A null key is left out. A key has its first place and its last value.
CREATE OR REPLACE TEMP MACRO pig_to_map(entries) AS list_transform([entries], lambda _entries:
  list_transform([list_transform(_entries, lambda _entry: _entry['key'])], lambda _keys: map_from_entries(list_transform(
    list_filter(_keys, lambda _key, _place: _key IS NOT NULL AND list_position(_keys, _key) = _place),
    lambda _key: _entries[-list_position(list_reverse(_keys), _key)])))[1])[1];

-- What the one group of a pattern captures, or null if the pattern does not match.
CREATE OR REPLACE TEMP MACRO pig_first_group(text, pattern) AS nullif(regexp_extract(text, pattern, 1), '');

-- Completes a pattern. <value> is a map's value and <field> an untyped field of a tuple. Each runs
-- to the next comma outside brackets, which may be nested three deep.
CREATE OR REPLACE TEMP MACRO pig_pattern(pattern) AS replace(replace(pattern,
  '<value>', '(?:[^][(){},]|' || pig_brackets(pig_brackets(pig_brackets('\b\B', true), true), true) || ')*'),
  '<field>', '(?:[^][(){},]|' || pig_brackets(pig_brackets(pig_brackets('\b\B', false), false), false) || ')*');

-- The pattern of text in brackets, and `nested` between them, where \b\B matches nothing.
-- In a map, Pig passes over a closing bracket of the wrong kind.
CREATE OR REPLACE TEMP MACRO pig_brackets(nested, is_in_map) AS replace(CASE
  WHEN is_in_map THEN '\((?:[^([{)]|@)*\)|\[(?:[^]([{]|@)*\]|\{(?:[^([{}]|@)*\}'
  ELSE '\((?:[^][(){}]|@)*\)|\[(?:[^][(){}]|@)*\]|\{(?:[^][(){}]|@)*\}' END, '@', nested);

-- Whether text has brackets nested more than three deep, so that it may be well formed although it
-- did not match a pattern.
CREATE OR REPLACE TEMP MACRO pig_may_be_too_deep(text) AS regexp_matches(
  list_reduce(['1', '2', '3'], lambda _rest, _round: regexp_replace(_rest, pig_brackets('\b\B', true), '', 'g'), text),
  pig_brackets('\b\B', true));

INLINE pig_too_deep() AS error('a bag, tuple or map is malformed, or has untyped values nested more than three deep');

-- A loaded field as a map of texts.
CREATE OR REPLACE TEMP MACRO pig_map(text) AS list_transform([text], lambda _text: pig_to_map(list_transform(
  regexp_extract_all(coalesce(
      pig_first_group(_text, pig_pattern('^[^[]*\[(\]|[^]#][^#]*#<value>(?:,[^#]+#<value>)*\])')),
      CASE WHEN pig_may_be_too_deep(_text) THEN error('a map is malformed, or is nested more than three deep') END),
    pig_pattern('([^#]+#<value>)[],]'), 1),
  lambda _pair: {'key': split_part(_pair, '#', 1), 'value': nullif(_pair[strpos(_pair, '#') + 1:], '')})))[1];

-- The fields of a well-formed tuple that has no schema.
CREATE OR REPLACE TEMP MACRO pig_untyped_fields(text) AS regexp_extract_all(text[2:], pig_pattern('(<field>)[,)]'), 1);

-- The text of a tuple, from the texts of its fields.
CREATE OR REPLACE TEMP MACRO pig_tuple_text(fields) AS '(' || pig_join_line(fields, ',') || ')';

-- The text of a bag, from the texts of its tuples.
CREATE OR REPLACE TEMP MACRO pig_bag_text(tuples) AS '{' || pig_join_line(tuples, ',') || '}';

-- The text of a map of texts.
CREATE OR REPLACE TEMP MACRO pig_map_text(entries) AS '[' || pig_join_line(
  list_transform(pig_map_entries(entries), lambda _entry: concat(_entry['key'], '#', _entry['value'])), ',') || ']';

-- The hash by which Java's HashMap places a key.
CREATE OR REPLACE TEMP MACRO pig_hash_bucket(text) AS list_transform([list_reduce(
    flatten(list_transform(regexp_extract_all(text, '(?s).'), lambda _c: CASE WHEN unicode(_c) < 65536 THEN [unicode(_c)]
      ELSE [55232 + (unicode(_c) >> 10), 56320 + (unicode(_c) & 1023)] END))::BIGINT[],
    lambda _hash, _unit: (_hash * 31 + _unit) % 4294967296, 0::BIGINT)],
  lambda _hash: xor(_hash, _hash >> 16))[1];

-- BagToString of a bag's texts. Pig writes no delimiter while its result is still empty.
CREATE OR REPLACE TEMP MACRO pig_bag_to_string(texts, delimiter) AS
  list_transform([{'texts': texts, 'delimiter': delimiter}], lambda _given: CASE WHEN _given['delimiter'] IS NOT NULL THEN
    list_reduce(_given['texts'], lambda _joined, _next:
      _joined || CASE WHEN _joined = '' THEN '' ELSE _given['delimiter'] END || coalesce(_next, 'null'), '') END)[1];
