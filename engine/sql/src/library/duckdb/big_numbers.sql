-- A chararray as a biginteger. Other text is an error, as in Pig, and so is a number beyond HUGEINT.
CREATE OR REPLACE TEMP MACRO pig_chararray_to_biginteger(text) AS CASE
  WHEN NOT regexp_full_match(text, '[+-]?\d+') THEN error(text || ' is not a biginteger') ELSE text::HUGEINT END;

INLINE pig_biginteger(text) AS pig_chararray_to_biginteger(nullif(text, ''));

INLINE pig_add_biginteger(a, b) AS a + b;

INLINE pig_subtract_biginteger(a, b) AS a - b;

INLINE pig_multiply_biginteger(a, b) AS a * b;

INLINE pig_divide_biginteger(a, b) AS a // nullif(b, 0);

-- The remainder of bigintegers, which is never negative.
CREATE OR REPLACE TEMP MACRO pig_remainder_biginteger(a, b) AS
  CASE WHEN b < 0 AND a IS NOT NULL THEN error('% of bigintegers needs a positive divisor') WHEN b > 0 THEN (a % b + b) % b END;

INLINE pig_negate_biginteger(a) AS -a;

INLINE pig_sum_biginteger(number) AS sum(number);

INLINE pig_list_sum_biginteger(numbers) AS list_sum(numbers);

INLINE pig_boolean_to_biginteger(flag) AS CAST(flag AS HUGEINT);

INLINE pig_int_to_biginteger(number) AS CAST(number AS HUGEINT);

INLINE pig_long_to_biginteger(number) AS CAST(number AS HUGEINT);

INLINE pig_float_to_biginteger(number) AS CAST(pig_float_to_long(number) AS HUGEINT);

INLINE pig_double_to_biginteger(number) AS CAST(pig_double_to_long(number) AS HUGEINT);

INLINE pig_biginteger_to_boolean(number) AS number <> 0;

INLINE pig_biginteger_to_int(number) AS pig_wrap_int(number);

INLINE pig_biginteger_to_long(number) AS pig_wrap_long(number);

INLINE pig_biginteger_to_float(number) AS CAST(CAST(number AS VARCHAR) AS FLOAT);

INLINE pig_biginteger_to_double(number) AS CAST(CAST(number AS VARCHAR) AS DOUBLE);

-- A bigdecimal. Each value has its own scale in Pig, so it cannot be a DECIMAL.
CREATE OR REPLACE TEMP MACRO pig_decimal(unscaled, scale) AS list_transform([{'unscaled': unscaled::HUGEINT, 'scale': scale::INTEGER}],
  lambda _made: CASE WHEN _made['unscaled'] IS NOT NULL THEN _made END)[1];

-- Ten to a power. Beyond 38, that is an error.
CREATE OR REPLACE TEMP MACRO pig_power_of_ten(power) AS ('1' || repeat('0', power))::HUGEINT;

-- A chararray as a bigdecimal. Other text is an error, as in Pig.
CREATE OR REPLACE TEMP MACRO pig_chararray_to_bigdecimal(text) AS list_transform([text], lambda _text: CASE
  WHEN NOT regexp_full_match(_text, '[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?') THEN error(_text || ' is not a bigdecimal')
  ELSE pig_decimal(regexp_replace(_text, '\.|[eE].*', '', 'g'),
    length(regexp_extract(_text, '\.(\d*)', 1)) - coalesce(nullif(regexp_extract(_text, '[eE](.*)', 1), '')::INTEGER, 0))
  END)[1];

INLINE pig_bigdecimal(text) AS pig_chararray_to_bigdecimal(nullif(text, ''));

-- The text that Pig prints for a bigdecimal.
CREATE OR REPLACE TEMP MACRO pig_bigdecimal_text(number) AS list_transform(
  list_transform([number], lambda _n: {
    'sign': CASE WHEN _n['unscaled'] < 0 THEN '-' ELSE '' END, 'digits': abs(_n['unscaled'])::VARCHAR, 'scale': _n['scale'],
    'exponent': length(abs(_n['unscaled'])::VARCHAR) - 1 - _n['scale']}),
  lambda _d: _d['sign'] || CASE
    WHEN _d['scale'] = 0 THEN _d['digits']
    WHEN _d['scale'] < 0 OR _d['exponent'] < -6 THEN regexp_replace(_d['digits'], '^(.)(.)', '\1.\2') || printf('E%+d', _d['exponent'])
    WHEN _d['exponent'] >= 0 THEN left(_d['digits'], _d['exponent'] + 1) || '.' || right(_d['digits'], _d['scale'])
    ELSE '0.' || lpad(_d['digits'], _d['scale'], '0') END)[1];

-- A key to compare, group or sort a bigdecimal by: its whole part and its fraction.
CREATE OR REPLACE TEMP MACRO pig_bigdecimal_key(number) AS list_transform([number], lambda _n: CASE
  WHEN _n['scale'] <= 0 THEN [_n['unscaled'] * pig_power_of_ten(-_n['scale']), 0]
  WHEN _n['scale'] > 0 THEN [_n['unscaled'] // pig_power_of_ten(_n['scale']),
    _n['unscaled'] % pig_power_of_ten(_n['scale']) * pig_power_of_ten(38 - _n['scale'])] END)[1];

-- The sum of two bigdecimals, which has the larger of their scales.
CREATE OR REPLACE TEMP MACRO pig_add_bigdecimal(a, b) AS list_transform([{'a': a, 'b': b}], lambda _n: pig_decimal(
  _n['a']['unscaled'] * pig_power_of_ten(_n['b']['scale'] - _n['a']['scale']) + _n['b']['unscaled'] * pig_power_of_ten(_n['a']['scale'] - _n['b']['scale']),
  greatest(_n['a']['scale'], _n['b']['scale'])))[1];

-- The product of two bigdecimals.
CREATE OR REPLACE TEMP MACRO pig_multiply_bigdecimal(a, b) AS list_transform([{'a': a, 'b': b}], lambda _n:
  pig_decimal(_n['a']['unscaled'] * _n['b']['unscaled'], _n['a']['scale'] + _n['b']['scale']))[1];

-- The quotient of two bigdecimals, rounded half up to the scale that Pig derives from them.
CREATE OR REPLACE TEMP MACRO pig_divide_bigdecimal(a, b) AS list_transform(
  list_transform([{'a': a, 'b': b}], lambda _n: {
    'a': _n['a'], 'b': _n['b'], 'scale': greatest(6, _n['a']['scale'] + length(abs(_n['b']['unscaled'])::VARCHAR) + 1)}),
  lambda _n: pig_decimal(round(
    _n['a']['unscaled'] * pig_power_of_ten(_n['scale'] + 1 - _n['a']['scale'] + _n['b']['scale'])
      // nullif(_n['b']['unscaled'] * pig_power_of_ten(_n['a']['scale'] - _n['b']['scale'] - _n['scale'] - 1), 0), -1) // 10, _n['scale']))[1];

-- A bigdecimal with the other sign.
CREATE OR REPLACE TEMP MACRO pig_negate_bigdecimal(number) AS list_transform([number], lambda _n: pig_decimal(-_n['unscaled'], _n['scale']))[1];

-- A bigdecimal with no sign.
CREATE OR REPLACE TEMP MACRO pig_abs_bigdecimal(number) AS list_transform([number], lambda _n: pig_decimal(abs(_n['unscaled']), _n['scale']))[1];

INLINE pig_subtract_bigdecimal(a, b) AS pig_add_bigdecimal(a, pig_negate_bigdecimal(b));

-- The sum of a list of bigdecimals.
CREATE OR REPLACE TEMP MACRO pig_list_sum_bigdecimal(numbers) AS list_transform([pig_given(numbers)], lambda _numbers:
  CASE WHEN len(_numbers) > 0 THEN list_reduce(_numbers, lambda _sum, _next: pig_add_bigdecimal(_sum, _next)) END)[1];

INLINE pig_sum_bigdecimal(number) AS pig_list_sum_bigdecimal(list(number));

INLINE pig_min_bigdecimal(number) AS arg_min(number, pig_bigdecimal_key(number));

INLINE pig_max_bigdecimal(number) AS arg_max(number, pig_bigdecimal_key(number));

-- The bigdecimals of a list, in order and without nulls.
CREATE OR REPLACE TEMP MACRO pig_sorted_bigdecimals(numbers) AS
  pig_sorted_items(list_transform(pig_given(numbers), lambda _x: {'key': pig_bigdecimal_key(_x), 'item': _x}));

INLINE pig_list_min_bigdecimal(numbers) AS pig_sorted_bigdecimals(numbers)[1];

INLINE pig_list_max_bigdecimal(numbers) AS pig_sorted_bigdecimals(list_reverse(numbers))[-1];

INLINE pig_boolean_to_bigdecimal(flag) AS pig_decimal(flag, 0);

INLINE pig_int_to_bigdecimal(number) AS pig_decimal(number, 0);

INLINE pig_long_to_bigdecimal(number) AS pig_decimal(number, 0);

INLINE pig_biginteger_to_bigdecimal(number) AS pig_decimal(number, 0);

INLINE pig_float_to_bigdecimal(number) AS pig_double_to_bigdecimal(CAST(number AS DOUBLE));

INLINE pig_double_to_bigdecimal(number) AS pig_chararray_to_bigdecimal(pig_double_text(number));

INLINE pig_bigdecimal_to_boolean(number) AS pig_bigdecimal_text(number) <> '0';

INLINE pig_bigdecimal_to_biginteger(number) AS pig_bigdecimal_key(number)[1];

INLINE pig_bigdecimal_to_int(number) AS pig_wrap_int(pig_bigdecimal_to_biginteger(number));

INLINE pig_bigdecimal_to_long(number) AS pig_wrap_long(pig_bigdecimal_to_biginteger(number));

INLINE pig_bigdecimal_to_float(number) AS CAST(pig_bigdecimal_text(number) AS FLOAT);

INLINE pig_bigdecimal_to_double(number) AS CAST(pig_bigdecimal_text(number) AS DOUBLE);

-- The text of ROUND_TO's result. Pig rounds the decimal that it prints, in one of Java's modes.
CREATE OR REPLACE TEMP MACRO pig_rounded_text(number, places, mode) AS list_transform(
  list_transform([{'number': number, 'places': places}], lambda _given: {
    'text': CASE WHEN _given['places'] IS NOT NULL THEN _given['number']::VARCHAR END, 'places': _given['places'],
    'decimal': CASE WHEN isfinite(_given['number']) THEN pig_chararray_to_bigdecimal(pig_double_text(_given['number'])) END}),
  lambda _r: CASE
    WHEN _r['decimal'] IS NULL THEN _r['text']
    WHEN _r['decimal']['scale'] <= _r['places'] THEN _r['decimal']['unscaled'] || 'e' || -_r['decimal']['scale']
    ELSE pig_rounded_quotient(_r['decimal']['unscaled'], pig_power_of_ten(least(_r['decimal']['scale'] - _r['places']::BIGINT, 30)), mode)
      || 'e' || -_r['places'] END)[1];

-- A quotient in one of Java's modes: up, down, ceiling, floor, half up, half down or half even.
CREATE OR REPLACE TEMP MACRO pig_rounded_quotient(number, unit, mode) AS list_transform([{'number': number, 'unit': unit}], lambda _q:
  _q['number'] // _q['unit'] + sign(_q['number']) * (_q['number'] % _q['unit'] <> 0 AND [
    true, false, _q['number'] > 0, _q['number'] < 0, 2 * abs(_q['number'] % _q['unit']) >= _q['unit'], 2 * abs(_q['number'] % _q['unit']) > _q['unit'],
    2 * abs(_q['number'] % _q['unit']) + abs(_q['number'] // _q['unit'] % 2) > _q['unit']][mode + 1])::INTEGER)[1];

INLINE pig_round_to_double(number, places) AS CAST(pig_rounded_text(number, places, 6) AS DOUBLE);

INLINE pig_round_to_float(number, places) AS CAST(pig_rounded_text(CAST(number AS DOUBLE), places, 6) AS FLOAT);
