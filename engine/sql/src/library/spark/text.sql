-- Spark would replace bytes that are not UTF-8, even in a bytearray.
INLINE pig_line() AS validate_utf8(value);

-- Spark gives a file's name as a URL, whose escapes would sort in another order.
INLINE pig_line_order() AS struct(url_decode(replace(input_file_name(), '+', '%2B')), input_file_block_start(), monotonically_increasing_id());

INLINE pig_split_line(line, separator, pattern) AS transform(split(line, pattern, -1), _field -> nullif(_field, ''));

INLINE pig_join_line(fields, separator) AS array_join(fields, separator, '');

-- The pattern captures a field with its quotes. A run of quotes means what CSVExcelStorage takes it
-- to mean, which depends on whether the field is bare so far, is inside quotes or has closed them.
INLINE pig_csv_fields(line, separator, pattern) AS
  transform(regexp_extract_all(concat(separator, line), pattern, 1), _field -> aggregate(
    regexp_extract_all(_field, '"+|[^"]+', 0),
    array('', 'bare'),
    (_read, _run) -> CASE
      WHEN NOT startswith(_run, '"') THEN array(concat(_read[0], _run), _read[1])
      WHEN _read = array('', 'bare') THEN array(
        repeat('"', div(length(_run) - 1, 2)),
        CASE WHEN length(_run) % 2 = 1 THEN 'quoted' WHEN length(_run) = 2 THEN 'bare' ELSE 'closed' END)
      ELSE array(
        concat(_read[0], repeat('"', div(length(_run) + CAST(_read[1] = 'closed' AS INT), 2))),
        CASE WHEN length(_run) % 2 = 0 THEN _read[1] WHEN _read[1] = 'quoted' THEN 'closed' ELSE 'quoted' END)
      END)[0]);

-- Java orders text by UTF-16, and Spark by UTF-8.
INLINE pig_chararray_key(text) AS encode(text, 'UTF-16BE');

INLINE pig_length(text) AS div(length(encode(text, 'UTF-16BE')), 2);

INLINE pig_byte_length(text) AS CAST(octet_length(text) AS BIGINT);

-- Spark fails if this cuts a character in half.
INLINE pig_substring(text, first, stop) AS
  transform(array(named_struct('units', encode(text, 'UTF-16BE'), 'first', first, 'stop', stop)), _s -> CASE
    WHEN _s['first'] BETWEEN 0 AND least(_s['stop'], length(_s['units']) / 2)
    THEN decode(substr(_s['units'], 2 * _s['first'] + 1, CAST(2e0 * (_s['stop'] - _s['first']) AS INT)), 'UTF-16BE') END)[0];

INLINE pig_startswith(text, part) AS startswith(text, part);

INLINE pig_endswith(text, part) AS endswith(text, part);

INLINE pig_trim(text) AS regexp_replace(text, '^[\\x00- ]+|[\\x00- ]+\\z', '');

INLINE pig_upper(text) AS upper(text);

INLINE pig_lower(text) AS lower(text);

INLINE pig_matches(text, pattern) AS regexp_like(text, pattern);

INLINE pig_replace(text, pattern, replacement) AS regexp_replace(text, pattern, replacement);

INLINE pig_group(text, pattern, number) AS regexp_extract_all(text, pattern, number)[0];

-- Unlike Spark's split, Java's drops the empty pieces at the end if its limit is 0.
INLINE pig_split(text, pattern, most) AS transform(array(split(text, pattern, most)), _pieces -> CASE
  WHEN most <> 0 OR array_size(_pieces) = 1 THEN _pieces
  ELSE slice(_pieces, 1, array_max(transform(_pieces, (_piece, _place) -> CASE WHEN _piece = '' THEN 0 ELSE _place + 1 END))) END)[0];
