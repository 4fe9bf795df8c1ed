INLINE pig_add_int(a, b) AS a + b;

INLINE pig_subtract_int(a, b) AS a - b;

INLINE pig_multiply_int(a, b) AS a * b;

INLINE pig_divide_int(a, b) AS CAST(div(a, b) AS INT);

INLINE pig_remainder_int(a, b) AS a % b;

INLINE pig_negate_int(a) AS -a;

INLINE pig_abs_int(a) AS abs(a);

INLINE pig_add_long(a, b) AS a + b;

INLINE pig_subtract_long(a, b) AS a - b;

INLINE pig_multiply_long(a, b) AS a * b;

INLINE pig_divide_long(a, b) AS div(a, b);

INLINE pig_remainder_long(a, b) AS a % b;

INLINE pig_negate_long(a) AS -a;

INLINE pig_abs_long(a) AS abs(a);

INLINE pig_is_negative_zero(number) AS number = 0 AND CAST(number AS STRING) = '-0.0';

-- Spark gives null for a division by -0.0, and Pig does not.
INLINE pig_divide_double(a, b) AS
  CASE WHEN pig_is_negative_zero(b) THEN a * CAST('-Infinity' AS DOUBLE) ELSE a / b END;

INLINE pig_remainder_double(a, b) AS
  CASE WHEN pig_is_negative_zero(b) THEN a * CAST('NaN' AS DOUBLE) ELSE a % b END;

INLINE pig_divide_float(a, b) AS CAST(pig_divide_double(a, b) AS FLOAT);

INLINE pig_remainder_float(a, b) AS CAST(pig_remainder_double(a, b) AS FLOAT);

INLINE pig_negate_float(a) AS -a;

INLINE pig_negate_double(a) AS -a;

-- Pig takes -0.0 to be less than 0.0.
INLINE pig_double_key(number) AS
  CASE WHEN pig_is_negative_zero(number) THEN array(0e0, -1e0) WHEN number IS NOT NULL THEN array(number, 0e0) END;

INLINE pig_number(text) AS CASE WHEN regexp_like(text,
  '^[\\x00- ]*[+-]?(NaN|Infinity|((\\d+\\.?\\d*|\\.\\d+)([eE][+-]?\\d+)?|0[xX].*[pP][+-]?\\d+)[fFdD]?)[\\x00- ]*\\z') THEN text END;

-- A loaded field as a double. Text that is not a number in Java's syntax gives null.
CREATE OR REPLACE TEMPORARY FUNCTION pig_double(text STRING) RETURNS DOUBLE
RETURN CASE WHEN regexp_like(text,
  '^[\\x00- ]*[+-]?(NaN|Infinity|((\\d+\\.?\\d*|\\.\\d+)([eE][+-]?\\d+)?|0[xX].*[pP][+-]?\\d+)[fFdD]?)[\\x00- ]*\\z') THEN CAST(text AS DOUBLE) END;

INLINE pig_float(text) AS CAST(pig_number(regexp_replace(text, '[fF]\\z', '')) AS FLOAT);

-- A loaded field as an int. A fraction is cut off, and a number that does not fit is null.
CREATE OR REPLACE TEMPORARY FUNCTION pig_int(text STRING) RETURNS INT
RETURN TRY_CAST(pig_double(text) AS INT);

-- A loaded field as a long, which may end in L.
CREATE OR REPLACE TEMPORARY FUNCTION pig_long(text STRING) RETURNS BIGINT
RETURN coalesce(
  TRY_CAST(regexp_extract(text, '^[\\x00- ]*([+-]?\\d+)[lL]?[\\x00- ]*\\z', 1) AS BIGINT),
  TRY_CAST(pig_double(regexp_replace(text, '[lL][\\x00- ]*\\z', '')) AS BIGINT));

-- A loaded field as a boolean.
CREATE OR REPLACE TEMPORARY FUNCTION pig_boolean(text STRING) RETURNS BOOLEAN
RETURN CASE lower(text) WHEN 'true' THEN true WHEN 'false' THEN false END;

INLINE pig_chararray_to_boolean(text) AS pig_boolean(text);

INLINE pig_chararray_to_double(text) AS pig_double(text);

INLINE pig_chararray_to_float(text) AS CAST(pig_number(text) AS FLOAT);

-- Pig checks only the upper bound of a chararray that it casts to an int or a long.
INLINE pig_chararray_to_int(text) AS
  transform(array(pig_double(text)), _x -> CASE WHEN _x <= 2147483648e0 OR isnan(_x) THEN CAST(_x AS INT) END)[0];

INLINE pig_chararray_to_long(text) AS coalesce(
  TRY_CAST(regexp_extract(text, '^[+-]?\\d+\\z', 0) AS BIGINT),
  transform(array(pig_double(text)), _x -> CASE WHEN _x <= 9223372036854775808e0 OR isnan(_x) THEN CAST(_x AS BIGINT) END)[0]);

INLINE pig_double_to_int(number) AS CAST(number AS INT);

INLINE pig_double_to_long(number) AS CAST(number AS BIGINT);

INLINE pig_double_to_float(number) AS CAST(number AS FLOAT);

INLINE pig_float_to_int(number) AS CAST(number AS INT);

INLINE pig_float_to_long(number) AS CAST(number AS BIGINT);

INLINE pig_long_to_int(number) AS CAST(number AS INT);

INLINE pig_required_number(number, text) AS
  coalesce(number, CASE WHEN text <> '' THEN raise_error(concat('an aggregate cannot read ', text, ' as a number')) END);

INLINE pig_double_text(number) AS CAST(number AS STRING);

INLINE pig_float_text(number) AS CAST(number AS STRING);

INLINE pig_abs(number) AS abs(number);

INLINE pig_sqrt(number) AS sqrt(number);

-- Spark's floor and ceiling give a long, which has no NaN, no infinity and no -0.0.
INLINE pig_floor(number) AS transform(array(number), _x -> CASE WHEN rint(_x) > _x THEN rint(_x) - 1 ELSE rint(_x) END)[0];

INLINE pig_ceil(number) AS -pig_floor(-number);

INLINE pig_round_double(number) AS
  transform(array(number), _r -> CAST(pig_floor(_r) + CAST(_r - pig_floor(_r) >= 0.5e0 AS INT) AS BIGINT))[0];

INLINE pig_round_float(number) AS CAST(CAST(pig_round_double(CAST(number AS DOUBLE)) AS DOUBLE) AS INT);

INLINE pig_rank(number) AS CAST(number AS BIGINT);

INLINE pig_assert(holds, message) AS CASE WHEN holds THEN true ELSE raise_error(message) END;

-- Without ANSI mode, make_timestamp gives null for a time that does not exist.
INLINE pig_datetime_of_parts(parts) AS transform(array(parts), _parts -> named_struct(
  'millis', coalesce(
    CASE WHEN CAST(_parts[5] AS INT) < 60 THEN unix_millis(make_timestamp(
      _parts[0], _parts[1], _parts[2], _parts[3], _parts[4], concat(_parts[5], '.', _parts[6]))) END,
    raise_error('ToDate: a text does not fit its pattern')),
  'zone_millis', CAST(0 AS BIGINT)))[0];

INLINE pig_local(moment) AS timestamp_millis(moment['millis']);

INLINE pig_getyear(moment) AS year(pig_local(moment));

INLINE pig_getmonth(moment) AS month(pig_local(moment));

INLINE pig_getday(moment) AS day(pig_local(moment));

INLINE pig_getweek(moment) AS weekofyear(pig_local(moment));
