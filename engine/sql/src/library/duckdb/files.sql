-- The files at a path, in a folder or matching a pattern, apart from those that Pig takes as hidden.
CREATE OR REPLACE TEMP MACRO pig_files(path) AS (
  SELECT coalesce(list(file ORDER BY file), CASE WHEN pig_is_folder(path) THEN [] ELSE error('there is no file at ' || path) END)
  FROM glob([path, path || '/**'])
  WHERE NOT regexp_matches(file[length(regexp_extract(path, '^[^*?\[]*')):], '/[_.]'));

-- Whether there is a folder at a path. DuckDB lists folders only for a pattern that ends in a slash.
CREATE OR REPLACE TEMP MACRO pig_is_folder(path) AS EXISTS (FROM glob(regexp_replace(path, '\w$', '[\0]') || '/'));

-- The lines of text files. Each ends in LF, CR or CRLF, which read_csv cannot mix.
CREATE OR REPLACE TEMP MACRO pig_lines(files) AS TABLE
  SELECT file, {'file': ordinality, 'line': generate_subscripts(lines, 1)} AS line_order, unnest(lines) AS line
  FROM (
    SELECT filename AS file, ordinality,
      string_split(regexp_replace(regexp_replace(content, '\r\n?', E'\n', 'g'), '^\x{FEFF}|\n$', '', 'g'), E'\n') AS lines
    FROM read_text(files) WITH ORDINALITY
    WHERE content NOT IN ('', chr(65279)));

-- The lines of gzip files. This fails if one file has several kinds of line end.
CREATE OR REPLACE TEMP MACRO pig_gzip_lines(files) AS TABLE
  SELECT filename AS file, ordinality AS line_order, coalesce(line, '') AS line
  FROM read_csv(files, columns = {'line': 'VARCHAR'}, delim = E'\n', quote = '', escape = '', header = false,
    auto_detect = false, filename = true, hive_partitioning = false, max_line_size = 67108864) WITH ORDINALITY;

INLINE pig_line() AS line;

INLINE pig_line_order() AS line_order;

INLINE pig_file() AS file;

INLINE pig_tagged(fields) AS list_prepend(parse_filename(file), fields);

INLINE pig_split_line(line, delimiter, pattern) AS pig_fields(line, delimiter);

-- The fields of a line, as PigStorage reads them. An empty field is null.
CREATE OR REPLACE TEMP MACRO pig_fields(line, delimiter) AS
  list_transform(string_split(line, delimiter), lambda _field: nullif(_field, ''));

-- A line as PigStorage writes it. A null is an empty field.
CREATE OR REPLACE TEMP MACRO pig_join_line(fields, delimiter) AS
  array_to_string(list_transform(fields, lambda _field: coalesce(_field, '')), delimiter);

-- The fields of a line, as CSVExcelStorage reads them. The pattern captures one with its quotes.
CREATE OR REPLACE TEMP MACRO pig_csv_fields(line, delimiter, pattern) AS
  list_transform(regexp_extract_all(delimiter || line, pattern, 1), lambda _field: CASE
    WHEN NOT contains(_field, '"') THEN _field
    WHEN regexp_full_match(_field, '"[^"]*"') THEN trim(_field, '"')
    ELSE list_reduce(regexp_extract_all(_field, '"+|[^"]+'), lambda _read, _run: CASE
      WHEN _run[1] <> '"' THEN {'text': _read['text'] || _run, 'state': _read['state']}
      WHEN _read['state'] = 'bare' AND _read['text'] = '' THEN {
        'text': repeat('"', (length(_run) - 1) // 2),
        'state': CASE WHEN length(_run) % 2 = 1 THEN 'quoted' WHEN length(_run) = 2 THEN 'bare' ELSE 'closed' END}
      ELSE {
        'text': _read['text'] || repeat('"', (length(_run) + (_read['state'] = 'closed')::INTEGER) // 2),
        'state': CASE WHEN length(_run) % 2 = 0 THEN _read['state'] WHEN _read['state'] = 'quoted' THEN 'closed' ELSE 'quoted' END}
      END, {'text': '', 'state': 'bare'}).text
    END);

-- A field as CSVExcelStorage writes it: in quotes if it has a special character.
CREATE OR REPLACE TEMP MACRO pig_csv_quoted(field, special) AS
  CASE WHEN regexp_matches(field, special) THEN '"' || replace(field, '"', '""') || '"' ELSE field END;

-- The records of text files that end in a delimiter of their own.
CREATE OR REPLACE TEMP MACRO pig_records(files, delimiter) AS TABLE
  SELECT file, {'file': ordinality, 'line': generate_subscripts(lines, 1)} AS line_order, unnest(lines) AS line
  FROM (
    SELECT filename AS file, ordinality,
      list_transform([string_split(regexp_replace(content, '^\x{FEFF}', ''), delimiter)], lambda _all:
        CASE WHEN _all[-1] = '' THEN list_resize(_all, len(_all) - 1) ELSE _all END)[1] AS lines
    FROM read_text(files) WITH ORDINALITY);

-- The records of CSV files, in which a line end between quotes is data. After a quote that is never
-- closed, nothing is read. Pig joins a line that has text after its last quote to the next line.
CREATE OR REPLACE TEMP MACRO pig_quoted_lines(files, separator) AS TABLE
  SELECT file, {'file': ordinality, 'line': generate_subscripts(lines, 1)} AS line_order, unnest(lines) AS line
  FROM (
    SELECT filename AS file, ordinality, list_transform(
      list_filter(
        regexp_extract_all(
          regexp_replace(regexp_replace(content, '\r\n?', E'\n', 'g'), '^\x{FEFF}|\n$', '', 'g') || E'\n',
          '(?:"[^"]*"|[^"\n])*(?:\n|"[^"]*$)'),
        lambda _line: regexp_full_match(_line, '(?:"[^"]*"|[^"\n])*\n')),
      lambda _line: CASE
        WHEN regexp_matches(_line, '"[^"' || separator || ']+\n$')
        THEN error('text after the last quote of a line has no exact translation: ' || _line)
        ELSE left(_line, -1) END) AS lines
    FROM read_text(files) WITH ORDINALITY
    WHERE content NOT IN ('', chr(65279)));

-- A string of JSON, with the escapes that JsonStorage writes.
CREATE OR REPLACE TEMP MACRO pig_json_string(text) AS '"' || array_to_string(list_transform(regexp_extract_all(text, '(?s)[ !#-[\]-\x{FFFF}]+|.'),
  lambda _run: CASE
    WHEN unicode(_run) IN (34, 92) THEN '\' || _run
    WHEN unicode(_run) IN (8, 9, 10, 12, 13) THEN '\' || 'btn fr'[unicode(_run) - 7]
    WHEN unicode(_run) < 32 THEN printf('\u%04X', unicode(_run))
    WHEN unicode(_run) < 65536 THEN _run
    ELSE printf('\u%04X\u%04X', 55232 + (unicode(_run) >> 10), 56320 + (unicode(_run) & 1023)) END), '') || '"';

-- A member of an object of JSON.
CREATE OR REPLACE TEMP MACRO pig_json_member(key, json) AS pig_json_string(key) || ':' || coalesce(json, 'null');

-- An object of JSON, from its members.
CREATE OR REPLACE TEMP MACRO pig_json_object(members) AS '{' || array_to_string(members, ',') || '}';

-- An array of JSON, from the JSON of its items.
CREATE OR REPLACE TEMP MACRO pig_json_array(items) AS '[' || array_to_string(items, ',') || ']';

-- A map of texts as an object of JSON.
CREATE OR REPLACE TEMP MACRO pig_json_map(entries) AS pig_json_object(
  list_transform(pig_map_entries(entries), lambda _entry: pig_json_member(_entry['key'], pig_json_string(_entry['value']))));
