-- The low 32 bits of an integer, since Java's ints wrap around.
CREATE OR REPLACE TEMP MACRO pig_wrap_int(number) AS
  (((number + 2147483648::HUGEINT) & 4294967295) - 2147483648)::INTEGER;

-- The low 64 bits of an integer, since Java's longs wrap around.
CREATE OR REPLACE TEMP MACRO pig_wrap_long(number) AS
  (((number + 9223372036854775808) & 18446744073709551615) - 9223372036854775808)::BIGINT;

INLINE pig_add_int(a, b) AS pig_wrap_int(CAST(a AS BIGINT) + b);

INLINE pig_subtract_int(a, b) AS pig_wrap_int(CAST(a AS BIGINT) - b);

INLINE pig_multiply_int(a, b) AS pig_wrap_int(CAST(a AS BIGINT) * b);

INLINE pig_divide_int(a, b) AS pig_wrap_int(CAST(a AS BIGINT) // nullif(b, 0));

INLINE pig_remainder_int(a, b) AS CAST(CAST(a AS BIGINT) % nullif(b, 0) AS INTEGER);

INLINE pig_negate_int(a) AS pig_wrap_int(-CAST(a AS BIGINT));

INLINE pig_abs_int(a) AS pig_wrap_int(abs(CAST(a AS BIGINT)));

INLINE pig_add_long(a, b) AS pig_wrap_long(CAST(a AS HUGEINT) + b);

INLINE pig_subtract_long(a, b) AS pig_wrap_long(CAST(a AS HUGEINT) - b);

INLINE pig_multiply_long(a, b) AS pig_wrap_long(CAST(a AS HUGEINT) * b);

INLINE pig_divide_long(a, b) AS pig_wrap_long(CAST(a AS HUGEINT) // nullif(b, 0));

INLINE pig_remainder_long(a, b) AS CAST(CAST(a AS HUGEINT) % nullif(b, 0) AS BIGINT);

INLINE pig_negate_long(a) AS pig_wrap_long(-CAST(a AS HUGEINT));

INLINE pig_abs_long(a) AS pig_wrap_long(abs(CAST(a AS HUGEINT)));

-- A divisor, or null for 0.0. Pig does divide by -0.0.
CREATE OR REPLACE TEMP MACRO pig_divisor(number) AS
  CASE WHEN number <> 0 OR signbit(number) THEN number END;

INLINE pig_divide_float(a, b) AS a / pig_divisor(b);

INLINE pig_divide_double(a, b) AS a / pig_divisor(b);

INLINE pig_remainder_float(a, b) AS a % pig_divisor(b);

INLINE pig_remainder_double(a, b) AS a % pig_divisor(b);

INLINE pig_negate_float(a) AS -a;

INLINE pig_negate_double(a) AS -a;

-- A key to compare, group or sort a float or a double by. Pig takes -0.0 to be less than 0.0.
CREATE OR REPLACE TEMP MACRO pig_double_key(number) AS
  CASE WHEN number = 0 AND signbit(number) THEN [0, -1]::DOUBLE[] WHEN number IS NOT NULL THEN [number, 0]::DOUBLE[] END;

-- The text of a number in Java's syntax, in a form that DuckDB casts. Any other text gives null.
CREATE OR REPLACE TEMP MACRO pig_number(text) AS list_transform([text], lambda _text: CASE
  WHEN regexp_full_match(_text, '[+-]?\d+(\.\d*)?') THEN _text
  WHEN regexp_full_match(_text, '[\x00- ]*[+-]?(NaN|Infinity|(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?[fFdD]?)[\x00- ]*')
    THEN regexp_replace(_text, '[fFdD]?[\x00- ]*$|[\x00- ]', '', 'g')
  WHEN regexp_full_match(_text, '(?i)[\x00- ]*[+-]?0x([\da-f]+\.?[\da-f]*|\.[\da-f]+)p[+-]?\d+[fd]?[\x00- ]*')
    THEN (('0x' || replace(regexp_extract(_text, '[xX](.*)[pP]', 1), '.', ''))::UBIGINT
      * pow(2, regexp_extract(_text, '[pP]([+-]?\d+)', 1)::INTEGER - 4 * length(regexp_extract(_text, '\.(.*)[pP]', 1)))
      * CASE WHEN regexp_matches(_text, '-0[xX]') THEN -1 ELSE 1 END)::VARCHAR
  END)[1];

-- A loaded field as a double.
CREATE OR REPLACE TEMP MACRO pig_double(text) AS pig_number(text)::DOUBLE;

-- A loaded field as a float.
CREATE OR REPLACE TEMP MACRO pig_float(text) AS pig_number(regexp_replace(text, '[fF]$', ''))::FLOAT;

-- A loaded field as an int. A fraction is cut off, and a number that does not fit is null.
CREATE OR REPLACE TEMP MACRO pig_int(text) AS TRY_CAST(trunc(pig_double(text)) AS INTEGER);

-- A loaded field as a long, which may end in L.
CREATE OR REPLACE TEMP MACRO pig_long(text) AS coalesce(
  TRY_CAST(regexp_extract(text, '^[\x00- ]*([+-]?\d+)[lL]?[\x00- ]*$', 1) AS BIGINT),
  list_transform([pig_double(regexp_replace(text, '[lL][\x00- ]*$', ''))], lambda _real:
    CASE WHEN abs(_real) <= 9223372036854775808e0 THEN pig_double_to_long(_real) END)[1]);

-- A loaded field or a chararray as a boolean.
CREATE OR REPLACE TEMP MACRO pig_boolean(text) AS CASE lower(text) WHEN 'true' THEN true WHEN 'false' THEN false END;

INLINE pig_chararray_to_boolean(text) AS pig_boolean(text);

INLINE pig_chararray_to_double(text) AS pig_double(text);

INLINE pig_chararray_to_float(text) AS CAST(pig_number(text) AS FLOAT);

-- A chararray as an int. Pig checks only the upper bound.
CREATE OR REPLACE TEMP MACRO pig_chararray_to_int(text) AS list_transform([pig_double(text)], lambda _real:
  CASE WHEN _real <= 2147483648 OR isnan(_real) THEN pig_double_to_int(_real) END)[1];

-- A chararray as a long. Pig checks only the upper bound.
CREATE OR REPLACE TEMP MACRO pig_chararray_to_long(text) AS coalesce(
  TRY_CAST(regexp_extract(text, '^[+-]?\d+$') AS BIGINT),
  list_transform([pig_double(text)], lambda _real:
    CASE WHEN _real <= 9223372036854775808e0 OR isnan(_real) THEN pig_double_to_long(_real) END)[1]);

-- Java's cast to int, which cuts off a fraction and stops at the largest and the least int.
CREATE OR REPLACE TEMP MACRO pig_double_to_int(number) AS list_transform([number], lambda _x: coalesce(
  TRY_CAST(trunc(_x) AS INTEGER),
  CASE WHEN isnan(_x) THEN 0 WHEN _x > 0 THEN 2147483647 WHEN _x < 0 THEN -2147483647 - 1 END))[1];

-- Java's cast to long, which cuts off a fraction and stops at the largest and the least long.
CREATE OR REPLACE TEMP MACRO pig_double_to_long(number) AS list_transform([number], lambda _x: coalesce(
  TRY_CAST(trunc(_x) AS BIGINT),
  CASE WHEN isnan(_x) THEN 0 WHEN _x > 0 THEN 9223372036854775807 WHEN _x < 0 THEN -9223372036854775807 - 1 END))[1];

-- Java's cast to float, which gives an infinity for a number that is too large.
CREATE OR REPLACE TEMP MACRO pig_double_to_float(number) AS
  coalesce(TRY_CAST(number AS FLOAT), (number * 'Infinity'::DOUBLE)::FLOAT);

INLINE pig_float_to_int(number) AS pig_double_to_int(CAST(number AS DOUBLE));

INLINE pig_float_to_long(number) AS pig_double_to_long(CAST(number AS DOUBLE));

INLINE pig_long_to_int(number) AS pig_wrap_int(number);

INLINE pig_boolean_to_int(flag) AS CAST(flag AS INTEGER);

INLINE pig_boolean_to_long(flag) AS CAST(flag AS BIGINT);

INLINE pig_boolean_to_float(flag) AS CAST(flag AS FLOAT);

INLINE pig_boolean_to_double(flag) AS CAST(flag AS DOUBLE);

INLINE pig_int_to_boolean(number) AS number <> 0;

INLINE pig_long_to_boolean(number) AS number <> 0;

INLINE pig_float_to_boolean(number) AS number <> 0;

INLINE pig_double_to_boolean(number) AS number <> 0;

-- The number in an untyped field of SUM, MIN or MAX, where other text is an error.
CREATE OR REPLACE TEMP MACRO pig_required_number(number, text) AS
  coalesce(number, CASE WHEN text <> '' THEN error('an aggregate cannot read ' || text || ' as a number') END);

-- The text of a positive number, in the form 1.5E10.
CREATE OR REPLACE TEMP MACRO pig_scientific(text) AS list_transform(
  [regexp_extract(text, '^(\d*)\.?(\d*)e?(.*)', ['whole', 'fraction', 'exponent'])], lambda _parts:
    regexp_replace(regexp_replace(trim(_parts['whole'] || _parts['fraction'], '0'), '^.', '\0.'), '\.$', '.0') || 'E'
      || (length(ltrim(_parts['whole'] || _parts['fraction'], '0')) - length(_parts['fraction']) - 1
        + coalesce(TRY_CAST(_parts['exponent'] AS INTEGER), 0)))[1];

-- Java's rounding to a whole number, in which a half goes up.
CREATE OR REPLACE TEMP MACRO pig_round(number) AS list_transform([number::DOUBLE], lambda _x:
  floor(_x) + (_x - floor(_x) >= 0.5)::INTEGER)[1];

INLINE pig_round_double(number) AS pig_double_to_long(pig_round(number));

INLINE pig_round_float(number) AS pig_double_to_int(pig_round(number));

INLINE pig_abs(number) AS abs(number);

INLINE pig_acos(number) AS acos(number);

INLINE pig_asin(number) AS asin(number);

INLINE pig_atan(number) AS atan(number);

INLINE pig_cbrt(number) AS cbrt(number);

INLINE pig_ceil(number) AS ceiling(number);

INLINE pig_cos(number) AS cos(number);

INLINE pig_cosh(number) AS cosh(number);

INLINE pig_exp(number) AS exp(number);

INLINE pig_floor(number) AS floor(number);

INLINE pig_log(number) AS ln(number);

INLINE pig_log10(number) AS log10(number);

INLINE pig_sin(number) AS sin(number);

INLINE pig_sinh(number) AS sinh(number);

INLINE pig_sqrt(number) AS sqrt(number);

INLINE pig_tan(number) AS tan(number);

INLINE pig_tanh(number) AS tanh(number);

INLINE pig_rank(number) AS number;

-- The count of a LIMIT. A negative count is no limit.
CREATE OR REPLACE TEMP MACRO pig_limit(number) AS CASE
  WHEN number IS NULL THEN error('the number for LIMIT is null') WHEN number < 0 THEN 1::BIGINT << 60 ELSE least(number, 1::BIGINT << 60) END;

-- ASSERT's check of one row.
CREATE OR REPLACE TEMP MACRO pig_assert(condition, message) AS CASE WHEN condition THEN true ELSE error(message) END;

-- Java's text for a number of `bits` bits of precision. `shortest` is the double with the fewest
-- digits that identify it. Java 8 prints a large whole number from its exact digits instead.
CREATE OR REPLACE TEMP MACRO pig_real_text(number, shortest, bits) AS CASE
  WHEN number = 0 OR abs(number) >= 1e-3 AND abs(number) < 1e7 THEN shortest::VARCHAR
  WHEN isnan(number) THEN 'NaN'
  ELSE CASE WHEN number < 0 THEN '-' ELSE '' END || CASE
    WHEN isinf(number) THEN 'Infinity'
    ELSE pig_scientific(CASE
      WHEN number = trunc(number) AND abs(number) < 9223372036854775808e0 THEN round(abs(number)::BIGINT::HUGEINT,
        1 - length((1::BIGINT << greatest(length(bin(abs(number)::BIGINT)) - bits - 2, 0))::VARCHAR)::INTEGER)::VARCHAR
      ELSE abs(shortest)::VARCHAR END) END
  END;

-- The text that Pig prints for a double.
CREATE OR REPLACE TEMP MACRO pig_double_text(number) AS
  list_transform([number], lambda _number: pig_real_text(_number, _number, 53))[1];

-- The text that Pig prints for a float. DuckDB's own text for one can have a digit too many.
CREATE OR REPLACE TEMP MACRO pig_float_text(number) AS list_transform([number], lambda _number: pig_real_text(_number, list_filter(
  [printf('%.5e', _number), printf('%.6e', _number), printf('%.7e', _number), printf('%.8e', _number)],
  lambda _text: _text::FLOAT = _number)[1]::DOUBLE, 24))[1];

INLINE pig_least(a, b) AS least(a, b);

INLINE pig_greatest(a, b) AS greatest(a, b);

INLINE pig_least_double(a, b) AS pig_list_min_double([a, b]);

INLINE pig_greatest_double(a, b) AS pig_list_max_double([a, b]);

-- Java's power, which unlike C's is NaN for 1 or -1 to a power that is not finite.
CREATE OR REPLACE TEMP MACRO pig_pow(base, power) AS
  CASE WHEN abs(base) = 1 AND NOT isfinite(power) THEN 'NaN'::DOUBLE ELSE pow(base, power) END;
