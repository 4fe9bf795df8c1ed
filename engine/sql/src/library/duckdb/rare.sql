-- A list in which the items at two places have changed places.
CREATE OR REPLACE TEMP MACRO pig_swapped(items, a, b) AS
  list_transform(range(1, len(items) + 1), lambda _at: items[CASE _at WHEN a THEN b WHEN b THEN a ELSE _at END]);

-- Moves the last {key, item} of a heap up to its place, as Java's PriorityQueue does.
CREATE OR REPLACE TEMP MACRO pig_sift_up(heap) AS list_transform([heap], lambda _heap: list_reduce(range(length(bin(len(_heap)))), lambda _up, _level: CASE
  WHEN _up['heap'][_up['at']]['key'] < _up['heap'][_up['at'] // 2]['key']
  THEN {'heap': pig_swapped(_up['heap'], _up['at'], _up['at'] // 2), 'at': _up['at'] // 2} ELSE _up END,
  {'heap': _heap, 'at': len(_heap)})['heap'])[1];

-- Removes the least {key, item} of a heap, as Java's PriorityQueue does.
CREATE OR REPLACE TEMP MACRO pig_drop_least(heap) AS list_reduce(range(length(bin(len(heap)))), lambda _down, _level: list_transform(
  [2 * _down['at'] + coalesce(_down['heap'][2 * _down['at']]['key'] > _down['heap'][2 * _down['at'] + 1]['key'], false)::INTEGER],
  lambda _child: CASE WHEN _down['heap'][_down['at']]['key'] > _down['heap'][_child]['key']
    THEN {'heap': pig_swapped(_down['heap'], _down['at'], _child), 'at': _child} ELSE _down END)[1],
  {'heap': list_resize(pig_swapped(heap, 1, len(heap)), len(heap) - 1), 'at': 1::BIGINT})['heap'];

-- TOP of a list of {key, item}. Its heap decides which of two equal tuples is kept, and their order.
CREATE OR REPLACE TEMP MACRO pig_top(keyed, most) AS list_transform([{'keyed': keyed, 'most': most}], lambda _top: CASE
  WHEN _top['keyed'] IS NULL OR _top['most'] IS NULL THEN NULL
  WHEN _top['most'] < 0 THEN error('TOP cannot keep a negative number of tuples')
  ELSE list_transform(list_reduce(list_transform(_top['keyed'], lambda _one: [_one]), lambda _kept, _one:
      list_transform([pig_sift_up(list_concat(_kept, _one))], lambda _more:
        CASE WHEN len(_more) > _top['most'] THEN pig_drop_least(_more) ELSE _more END)[1],
      list_resize(_top['keyed'], 0)), lambda _one: _one['item']) END)[1];

-- A sum of doubles that are added in their order.
CREATE OR REPLACE TEMP MACRO pig_sum_in_order(numbers) AS list_reduce(numbers, lambda _sum, _term: _sum + _term, 0::DOUBLE);

-- The covariance of two lists, times the square of their length. The second may be longer.
CREATE OR REPLACE TEMP MACRO pig_scaled_covariance(xs, ys) AS
  len(xs) * pig_sum_in_order(list_transform(xs, lambda _x, _place: _x * ys[_place])) - pig_sum_in_order(xs) * pig_sum_in_order(ys[:len(xs)]);

INLINE pig_cov(xs, ys) AS pig_scaled_covariance(xs, ys) / (CAST(len(xs) AS DOUBLE) * len(xs));

INLINE pig_cor(xs, ys) AS pig_scaled_covariance(xs, ys) / sqrt(pig_scaled_covariance(xs, xs) * pig_scaled_covariance(list_slice(ys, 1, len(xs)), ys));

-- INVERSEMAP of a map of texts.
CREATE OR REPLACE TEMP MACRO pig_inversemap(texts) AS list_transform([pig_map_entries(texts)], lambda _pairs: map_from_entries(
  list_transform(list_sort(list_distinct(list_transform(_pairs, lambda _pair: _pair['value']))), lambda _value: {'key': _value,
    'value': list_transform(list_filter(_pairs, lambda _pair: _pair['value'] = _value), lambda _pair: [_pair['key']])})))[1];

-- The tutorial's ExtractHour.
CREATE OR REPLACE TEMP MACRO pig_extracthour(text) AS CASE WHEN pig_length(text) >= 8 THEN pig_substring(text, 6, 8) END;

INLINE pig_tolower(text) AS pig_lower(pig_trim(text));

INLINE pig_nonurldetector(text) AS coalesce(NOT regexp_matches(pig_trim(text), '^$|^"?http[:|;]|https[:|;]|www\.'), false);

-- The tutorial's NGramGenerator: the distinct words and pairs of words, in the order of Java's HashSet.
CREATE OR REPLACE TEMP MACRO pig_ngramgenerator(text) AS list_transform([regexp_extract_all(text, '\w+')], lambda _words:
  CASE WHEN _words IS NOT NULL THEN list_transform(pig_map_entries(map_from_entries(list_transform(
    list_sort(list_distinct(list_concat(_words, list_transform(_words[2:], lambda _word, _place: _words[_place] || ' ' || _word)))),
    lambda _gram: {'key': _gram, 'value': 0}))), lambda _gram: {'ngram': _gram['key']}) END)[1];

-- The tutorial's ScoreGenerator, on a list of {key, value} with the hours and their counts.
CREATE OR REPLACE TEMP MACRO pig_scores(counts) AS list_transform(
  list_transform([counts], lambda _all: {'all': _all, 'mean': pig_sum_in_order(list_transform(_all, lambda _one: _one['value'] / len(_all)))}),
  lambda _hours: CASE WHEN _hours['mean'] IS NULL THEN NULL
  WHEN list_unique(list_transform(_hours['all'], lambda _one: _one['key'])) < len(_hours['all'])
    THEN error('ScoreGenerator has no exact translation for a bag that has one hour twice')
  ELSE list_transform(
    list_filter(pig_map_entries(map_from_entries(_hours['all'])), lambda _peak: _peak['value'] > _hours['mean']), lambda _peak: {
      'hour': _peak['key'],
      'score': (_peak['value'] - _hours['mean']) / sqrt(pig_sum_in_order(list_transform(_hours['all'], lambda _one:
        (_one['value'] - _hours['mean']) * (_one['value'] - _hours['mean']) / len(_hours['all'])))),
      'count': pig_double_to_long(_peak['value']), 'mean': _hours['mean']}) END)[1];

-- Piggybank's HashFNV, which reads the bytes of UTF-8 as signed.
CREATE OR REPLACE TEMP MACRO pig_hashfnv(text) AS abs(pig_wrap_int(list_reduce(
  list_transform(regexp_extract_all(hex(encode(text)), '..'), lambda _hex: ('0x' || _hex)::BIGINT),
  lambda _hash, _byte: xor(_hash * 16777619, (_byte + 128) % 256 - 128) & 4294967295, 33554467::BIGINT))::BIGINT);

INLINE pig_hashfnv_bucket(text, buckets) AS pig_hashfnv(text) % CASE WHEN buckets <= 0 THEN 4294967296 ELSE buckets END;

-- Piggybank's Stuff.
CREATE OR REPLACE TEMP MACRO pig_stuff(text, start, size, part) AS CASE
  WHEN text IS NULL OR start IS NULL OR size IS NULL THEN NULL
  WHEN start < 0 OR size < 0 OR start >= pig_length(text) THEN error('Stuff: ' || text || ' has no such characters')
  ELSE concat(pig_substring(text, 0, start), CASE WHEN size > 0 THEN part END, pig_substring(text, start::BIGINT + size, pig_length(text))) END;

-- Java's split at an empty pattern.
CREATE OR REPLACE TEMP MACRO pig_characters(text) AS CASE
  WHEN length(text) < pig_length(text) THEN error('a split between the halves of a character has no exact translation')
  ELSE string_split(text, '') END;

-- A text with spaces before or after it, up to a width in UTF-16 units.
CREATE OR REPLACE TEMP MACRO pig_justified(text, width, is_left) AS list_transform([text], lambda _shown:
  CASE WHEN is_left THEN _shown || repeat(' ', width - pig_length(_shown)) ELSE repeat(' ', width - pig_length(_shown)) || _shown END)[1];

-- The number of one of the rounding modes that are translated.
CREATE OR REPLACE TEMP MACRO pig_rounding_mode(mode) AS
  CASE WHEN mode NOT BETWEEN 0 AND 6 THEN error('the rounding mode ' || mode || ' has no exact translation') ELSE mode END;

-- The mean of bigdecimals, with at most 34 digits. A half goes to the even digit.
CREATE OR REPLACE TEMP MACRO pig_mean_bigdecimal(total, size) AS list_transform([{'total': total, 'size': nullif(size, 0)::HUGEINT}], lambda _of:
  list_transform([list_reduce(range(60), lambda _long, _turn: CASE WHEN _long['rest'] = 0 OR length(_long['digits']::VARCHAR) >= 34 THEN _long ELSE {
      'digits': _long['digits'] * 10 + _long['rest'] * 10 // _of['size'], 'rest': _long['rest'] * 10 % _of['size'], 'scale': _long['scale'] + 1} END,
      {'digits': abs(_of['total']['unscaled']) // _of['size'], 'rest': abs(_of['total']['unscaled']) % _of['size'], 'scale': _of['total']['scale']})],
    lambda _mean: CASE WHEN length((_mean['digits'] + 1)::VARCHAR) > 34 THEN error('a mean of over 34 digits has no exact translation')
      ELSE pig_decimal(sign(_of['total']['unscaled'])
        * (_mean['digits'] + (2 * _mean['rest'] + _mean['digits'] % 2 > _of['size'])::INTEGER), _mean['scale']) END)[1])[1];

INLINE pig_atan2(y, x) AS atan2(y, x);

INLINE pig_todegrees(angle) AS angle * 180 / pi();

INLINE pig_toradians(angle) AS angle / 180 * pi();

-- Java's signum, which keeps -0.0 and NaN.
CREATE OR REPLACE TEMP MACRO pig_signum(number) AS CASE WHEN number = 0 OR isnan(number) THEN number ELSE sign(number) END;

-- Java's rint, in which a half goes to the even number. Adding two to the power of 52 rounds in that way.
CREATE OR REPLACE TEMP MACRO pig_rint(number) AS list_transform([number], lambda _x: CASE WHEN abs(_x) >= 4503599627370496e0 THEN _x
  ELSE list_transform([abs(_x) + 4503599627370496e0], lambda _sum: _sum - 4503599627370496e0)[1] * CASE WHEN signbit(_x) THEN -1 ELSE 1 END END)[1];

-- The remainder from the nearest multiple, or from the even one of two.
CREATE OR REPLACE TEMP MACRO pig_ieeeremainder(x, y) AS list_transform([{'x': x, 'y': abs(y)}], lambda _two: CASE
  WHEN _two['x'] + _two['y'] IS NULL THEN NULL
  WHEN _two['y'] = 0 OR isnan(_two['y']) OR NOT isfinite(_two['x']) THEN 'NaN'::DOUBLE
  ELSE list_transform([abs(_two['x']) % (2 * _two['y'])], lambda _rest: CASE
    WHEN _rest <= _two['y'] - _rest THEN _rest
    WHEN _rest - _two['y'] < _two['y'] - (_rest - _two['y']) THEN _rest - _two['y']
    ELSE _rest - _two['y'] - _two['y'] END)[1] * CASE WHEN signbit(_two['x']) THEN -1 ELSE 1 END END)[1];

-- A positive double without the low 32 bits of its digits.
CREATE OR REPLACE TEMP MACRO pig_high_half(number) AS list_transform([pow(2, round(log2(number)) - 21)], lambda _unit:
  CASE WHEN number / _unit >= 2097152 THEN floor(number / _unit / 2) * 2 ELSE floor(number / _unit) END * _unit)[1];

-- Java's hypot, which splits a side into halves so that its square is not rounded.
CREATE OR REPLACE TEMP MACRO pig_hypot(x, y) AS list_transform(list_transform([[abs(x), abs(y)]], lambda _sides:
    CASE WHEN pig_high_half(_sides[2]) > pig_high_half(_sides[1]) THEN list_reverse(_sides) ELSE _sides END),
  lambda _s: CASE
    WHEN _s[1] + _s[2] IS NULL THEN NULL
    WHEN isinf(_s[1]) OR isinf(_s[2]) THEN 'Infinity'::DOUBLE
    WHEN isnan(_s[1] + _s[2]) OR list_min(_s) = 0 THEN _s[1] + _s[2]
    WHEN _s[2] < 1e-150 OR _s[1] >= 1e150 THEN error('HYPOT has no exact translation for a number this small or large')
    WHEN _s[1] - _s[2] > _s[2] THEN list_transform([pig_high_half(_s[1])], lambda _a:
      sqrt(_a * _a - (_s[2] * -_s[2] - (_s[1] - _a) * (_s[1] + _a))))[1]
    ELSE list_transform([[pig_high_half(_s[1] + _s[1]), pig_high_half(_s[2])]], lambda _h: sqrt(_h[1] * _h[2]
      - ((_s[1] - _s[2]) * -(_s[1] - _s[2]) - (_h[1] * (_s[2] - _h[2]) + (_s[1] + _s[1] - _h[1]) * _s[2]))))[1] END)[1];

-- Piggybank's tests of numbers take only a chararray.
INLINE pig_is_bytearray_a_number(bytes) AS false;
