-- The lines of text files that have fewer than `most` bytes, counting their line ends.
CREATE OR REPLACE TEMP MACRO pig_short_lines(files, most) AS TABLE
  SELECT file, {'file': ordinality, 'line': generate_subscripts(lines, 1)} AS line_order, rtrim(unnest(lines), E'\r\n') AS line
  FROM (
    SELECT filename AS file, ordinality, list_filter(
      regexp_extract_all(regexp_replace(content, '^\x{FEFF}', ''), '[^\r\n]*(?:\r\n?|\n)|[^\r\n]+'),
      lambda _line: strlen(_line) < most) AS lines
    FROM read_text(files) WITH ORDINALITY);

-- The records of text files that have fewer than `most` bytes, counting their delimiters.
CREATE OR REPLACE TEMP MACRO pig_short_records(files, delimiter, most) AS TABLE
  SELECT file, {'file': ordinality, 'line': generate_subscripts(lines, 1)} AS line_order, unnest(lines) AS line
  FROM (
    SELECT file, ordinality, list_filter(pieces, lambda _piece, _place: CASE WHEN _place < len(pieces)
      THEN strlen(_piece || delimiter) < most ELSE strlen(_piece) BETWEEN 1 AND most - 1 END) AS lines
    FROM (
      SELECT filename AS file, ordinality, string_split(regexp_replace(content, '^\x{FEFF}', ''), delimiter) AS pieces
      FROM read_text(files) WITH ORDINALITY));

-- The fields of a line, as CSVLoader reads them. It drops an empty last field.
CREATE OR REPLACE TEMP MACRO pig_csvloader_fields(line) AS CASE
  WHEN NOT regexp_full_match(',' || line, '(?:,(?:"(?:[^"]|"")*"|[^",]*))*')
    THEN error('CSVLoader has no exact translation for the quotes of ' || line)
  ELSE list_transform(regexp_extract_all(regexp_replace(',' || line, ',$', ''), ',("(?:[^"]|"")*"|[^",]*)', 1),
    lambda _field: CASE WHEN _field[1] = '"' THEN replace(_field[2:-2], '""', '"') ELSE _field END) END;

-- The outermost elements of one name, as XMLLoader finds them. `tag` is the pattern of their tags.
CREATE OR REPLACE TEMP MACRO pig_elements(files, tag) AS TABLE
  WITH _pieces AS (
    SELECT file, ordinality, generate_subscripts(pieces, 1) AS place, unnest(pieces) AS piece
    FROM (
      SELECT filename AS file, ordinality,
        regexp_extract_all(regexp_replace(content, '[\r\n]+', E'\n', 'g'), tag || '|<|[^<]+') AS pieces
      FROM read_text(files) WITH ORDINALITY)),
  _sums AS (
    SELECT *, regexp_full_match(piece, tag) AS is_tag, sum(CASE WHEN NOT is_tag THEN 0 WHEN piece[2] = '/' THEN -1
      WHEN ends_with(piece, '/>') THEN 0 ELSE 1 END) OVER (PARTITION BY ordinality ORDER BY place) AS total
    FROM _pieces),
  _depths AS (SELECT *, total - least(0, min(total) OVER (PARTITION BY ordinality ORDER BY place)) AS depth FROM _sums),
  _parts AS (
    SELECT *, coalesce(max(CASE WHEN depth = 0 THEN place END)
      OVER (PARTITION BY ordinality ORDER BY place ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), 0) AS start
    FROM _depths)
  SELECT file, {'file': ordinality, 'line': start} AS line_order,
    string_agg(replace(piece, E'\n', CASE WHEN is_tag THEN ' ' ELSE '' END), '' ORDER BY place) AS line
  FROM _parts GROUP BY file, ordinality, start HAVING min(depth) = 0 AND bool_or(is_tag AND piece[2] <> '/');

-- A column of FixedWidthLoader, trimmed. It is null if the line ends before it.
CREATE OR REPLACE TEMP MACRO pig_fixed_column(line, first, last) AS pig_trim(nullif(line[first:last], ''));

INLINE pig_fixed_boolean(text) AS lower(text) = 'true';

INLINE pig_fixed_int(text) AS TRY_CAST(regexp_extract(text, '^[+-]?\d+$') AS INTEGER);

INLINE pig_fixed_long(text) AS TRY_CAST(regexp_extract(text, '^[+-]?\d+$') AS BIGINT);

INLINE pig_fixed_float(text) AS pig_chararray_to_float(text);

INLINE pig_fixed_double(text) AS pig_double(text);

INLINE pig_fixed_datetime(text) AS pig_time(pig_datetime(text)['millis'], 0);

INLINE pig_fixed_chararray(text) AS nullif(text, '');

INLINE pig_fixed_bytearray(text) AS nullif(text, '');

-- A column of FixedWidthStorer. A value that is too wide is left blank, but Pig would round a real number.
CREATE OR REPLACE TEMP MACRO pig_fixed_text(text, width, is_real) AS list_transform([coalesce(text, '')], lambda _cell: CASE
  WHEN length(_cell) <= width THEN lpad(_cell, width, ' ')
  WHEN is_real THEN error('FixedWidthStorer has no exact translation for a number too wide for its column: ' || _cell)
  ELSE repeat(' ', width) END)[1];

-- Parquet files, if DuckDB merges their columns as Pigbook does.
CREATE OR REPLACE TEMP MACRO pig_parquet_files(files) AS (
  SELECT CASE WHEN count(*) > 0 THEN error('the Parquet files disagree on the name or type of the column ' || min(name)) ELSE files END
  FROM (
    SELECT min(name) AS name, count(DISTINCT name) AS spellings, list(DISTINCT duckdb_type) AS types
    FROM parquet_schema(files) WHERE type IS NOT NULL GROUP BY lower(name))
  WHERE spellings > 1 OR len(types) > 1 AND NOT (list_has_all(['INTEGER', 'BIGINT', 'DOUBLE'], types)
    OR list_has_all(['FLOAT', 'DOUBLE'], types) OR list_has_all(['INTEGER', 'BIGINT', 'VARCHAR'], types)));

-- The rows of Parquet files, whose columns are matched by name.
CREATE OR REPLACE TEMP MACRO pig_parquet(files) AS TABLE
  FROM read_parquet(files, union_by_name = true, hive_partitioning = false);
