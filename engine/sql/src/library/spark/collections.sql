INLINE pig_transform(items, each) AS transform(items, each);

INLINE pig_filter(items, test) AS filter(items, test);

INLINE pig_let(bound, body) AS transform(array(bound), body)[0];

INLINE pig_unnest(items) AS explode(items);

INLINE pig_list_size(items) AS CAST(array_size(items) AS BIGINT);

INLINE pig_list_head(items, size) AS slice(items, 1, size);

INLINE pig_list_from(items, place) AS filter(items, (_item, _place) -> _place + 1 >= place);

INLINE pig_is_zero_size(size) AS coalesce(size = 0, raise_error('IsEmpty: null is neither empty nor not'));

INLINE pig_has_null(fields) AS coalesce(array_size(array_compact(fields)) < array_size(fields), true);

-- Spark already sorts a null first within a struct or an array.
INLINE pig_nulls_first(sort_key) AS sort_key;

INLINE pig_tuple_key(sort_keys) AS transform(array(sort_keys), _keys ->
  CASE WHEN _keys IS NOT NULL THEN named_struct('size', array_size(_keys), 'keys', _keys) END)[0];

-- One step of a comparator, which is null if the keys are equal.
INLINE pig_compare(a, b) AS CASE WHEN equal_null(a, b) THEN NULL WHEN a IS NULL OR a < b THEN -1 ELSE 1 END;

INLINE pig_sum_long(number) AS sum(number);

INLINE pig_sum_double(number) AS sum(number);

INLINE pig_min(item) AS min(item);

INLINE pig_max(item) AS max(item);

-- In Java, NaN wins in a minimum too.
INLINE pig_min_double(number) AS min_by(number, CASE WHEN isnan(number) THEN array() ELSE pig_double_key(number) END);

INLINE pig_max_double(number) AS max_by(number, pig_double_key(number));

INLINE pig_min_chararray(text) AS min_by(text, pig_chararray_key(text));

INLINE pig_max_chararray(text) AS max_by(text, pig_chararray_key(text));

INLINE pig_quantile(number, fraction) AS pig_list_quantile(collect_list(number), fraction);

INLINE pig_list_count(items) AS pig_list_size(array_compact(items));

INLINE pig_list_sum_long(numbers) AS
  aggregate(numbers, CAST(NULL AS BIGINT), (_sum, _next) -> coalesce(coalesce(_sum, 0) + _next, _sum));

INLINE pig_list_sum_double(numbers) AS
  aggregate(numbers, CAST(NULL AS DOUBLE), (_sum, _next) -> coalesce(coalesce(_sum, 0) + _next, _sum));

INLINE pig_list_min(items) AS array_min(items);

INLINE pig_list_max(items) AS array_max(items);

INLINE pig_sorted_doubles(numbers) AS array_sort(array_compact(numbers),
  (_a, _b) -> coalesce(pig_compare(pig_double_key(_a), pig_double_key(_b)), 0));

INLINE pig_list_quantile(numbers, fraction) AS transform(
  transform(array(pig_sorted_doubles(numbers)), _sorted -> named_struct(
    'low', _sorted[CAST(fraction * (array_size(_sorted) - 1) AS INT)],
    'high', _sorted[CAST(ceiling(fraction * (array_size(_sorted) - 1)) AS INT)],
    'weight', fraction * (array_size(_sorted) - 1) % 1)),
  _q -> CASE WHEN pig_double_key(_q['low']) = pig_double_key(_q['high']) THEN _q['low']
    ELSE _q['low'] * (1 - _q['weight']) + _q['high'] * _q['weight'] END)[0];

INLINE pig_first_group(text, pattern) AS nullif(regexp_extract(text, pattern, 1), '');

-- <value> is a map's value, and <field> an untyped field of a tuple. Here neither may have brackets.
INLINE pig_pattern(pattern) AS regexp_replace(pattern, '<value>|<field>', '[^\\\\[\\\\](){},]*');

INLINE pig_may_be_too_deep(text) AS regexp_like(text, '(?s)[(\\[{].*[(\\[{]');

INLINE pig_too_deep() AS raise_error('a bag, tuple or map is malformed, or has brackets within an untyped value');

INLINE pig_map(text) AS transform(array(text), _text -> map_from_entries(transform(
  regexp_extract_all(coalesce(
      pig_first_group(_text, '^[^\\[]*\\[(\\]|[^\\]#][^#]*#[^\\[\\](){},]*(?:,[^#]+#[^\\[\\](){},]*)*\\])'),
      CASE WHEN pig_may_be_too_deep(_text) THEN pig_too_deep() END),
    '([^#]+#[^\\],]*)[\\],]', 1),
  _pair -> struct(substring_index(_pair, '#', 1), nullif(substr(_pair, instr(_pair, '#') + 1), '')))))[0];

INLINE pig_tuple_text(fields) AS concat('(', array_join(fields, ',', ''), ')');

INLINE pig_bag_text(tuples) AS concat('{', array_join(tuples, ',', ''), '}');

INLINE pig_min_float(number) AS pig_min_double(number);

INLINE pig_max_float(number) AS pig_max_double(number);

INLINE pig_any_value(item) AS any_value(item);

INLINE pig_any_nested_value(item) AS any_value(item);

INLINE pig_list_min_double(numbers) AS transform(array(pig_sorted_doubles(numbers)), _sorted ->
  CASE WHEN isnan(element_at(_sorted, -1)) THEN element_at(_sorted, -1) ELSE _sorted[0] END)[0];

INLINE pig_list_max_double(numbers) AS element_at(pig_sorted_doubles(numbers), -1);

INLINE pig_list_min_float(numbers) AS pig_list_min_double(numbers);

INLINE pig_list_max_float(numbers) AS pig_list_max_double(numbers);

INLINE pig_list_min_chararray(texts) AS decode(array_min(transform(texts, _x -> pig_chararray_key(_x))), 'UTF-16BE');

INLINE pig_list_max_chararray(texts) AS decode(array_max(transform(texts, _x -> pig_chararray_key(_x))), 'UTF-16BE');

INLINE pig_bag_distinct(items) AS array_distinct(coalesce(items, array()));
