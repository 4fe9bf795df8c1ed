-- The rows below `heading` in the files that start with it. Each file must start with one of `headings`.
-- `quoted` is the pattern of a value in quotes, which may span lines. The last row may belong to a footnote
-- if the table has blank lines, or if its first column may not be text.
CREATE OR REPLACE TEMP MACRO pig_table(files, heading, headings, quoted) AS TABLE
  SELECT file, {'file': ordinality, 'line': generate_subscripts(lines, 1)} AS line_order, rtrim(unnest(lines), E'\r\n') AS line,
    may_have_notes AND generate_subscripts(lines, 1) = last_row AS may_be_note
  FROM (
    SELECT file, ordinality, regexp_extract_all(body, '(?:' || quoted || '|[^\r\n])+(?:\r\n?|\n)?|\r\n?|\n') AS lines,
      list_max(list_transform(lines, lambda _line, _place: CASE WHEN _line[1] NOT IN (E'\r', E'\n') THEN _place END)) AS last_row,
      regexp_matches(body, '(?i)(^|[\r\n])[^,;|\t\r\n]*(\d|true|false|inf|```)|(\n[\r\n]|\r\r)[^\r\n]|\n\r\n[^\r\n]') AS may_have_notes
    FROM (
      SELECT filename AS file, ordinality, regexp_replace(content, '^\x{FEFF}', '') AS text, text[length(heading) + 1:] AS body
      FROM read_text(files) WITH ORDINALITY)
    WHERE CASE WHEN text = '' OR list_bool_or(list_transform(headings, lambda _heading: starts_with(text || E'\n', _heading)))
      THEN starts_with(text || E'\n', heading) ELSE error(file || ' does not start with the header that AutoStorage found') END);

-- A cell without the blanks at its ends.
CREATE OR REPLACE TEMP MACRO pig_cell(text) AS trim(text, E' \t\n\r\f');

-- The cells of a row. `cell` is the pattern of a delimiter and a value, and `escape` that of an escaped character
-- in quotes. A blank line has none. A row that AutoStorage may not take as plain data is an error.
CREATE OR REPLACE TEMP MACRO pig_cells(line, may_be_note, delimiter, cell, escape, keeps_quoted, width, header) AS list_transform(
  [list_transform(regexp_extract_all(delimiter || line, cell, 1), lambda _cell: CASE
    WHEN escape = '' OR _cell[1] <> '"' THEN nullif(pig_cell(_cell), '')
    WHEN keeps_quoted THEN regexp_replace(_cell[2:-2], escape, '\1\2', 'g')
    ELSE nullif(pig_cell(regexp_replace(_cell[2:-2], escape, '\1\2', 'g')), '') END)],
  lambda _cells: CASE
    WHEN line = '' AND width > 1 THEN NULL
    WHEN may_be_note AND (width > 1 OR contains(line, '```')) AND (len(_cells) > width OR len(list_filter(_cells, lambda _cell: pig_cell(_cell) <> '')) = 1)
      AND NOT list_bool_or(list_transform(_cells, lambda _cell: regexp_full_match(_cell, '-?(0|[1-9]\d*)(\.\d+)?')))
    THEN error('the last row may be a note below the table, which has no exact translation: ' || line)
    WHEN NOT regexp_full_match(delimiter || line, '(?:' || cell || ')*') OR regexp_matches(line, '\r|^[\s"]*\x{FEFF}')
      OR len(_cells) < width OR list_count(_cells[width + 1:]) > 0 OR pig_cell(array_to_string(_cells, '')) = ''
      OR list_count(_cells) = 0 OR starts_with(_cells[1], '# ')
      OR len(header) > 0 AND list_transform(_cells[:len(header)], lambda _cell: coalesce(pig_cell(_cell), '')) = header
    THEN error('a row does not fit the layout that AutoStorage found: ' || line) ELSE _cells END)[1];

-- The value of a cell, unless it is one of the texts that stand for null.
CREATE OR REPLACE TEMP MACRO pig_unless_among(text, nulls) AS CASE WHEN NOT list_contains(nulls, coalesce(pig_cell(text), '')) THEN text END;

-- Null for a cell that says it has no value. Any other cell is an error.
CREATE OR REPLACE TEMP MACRO pig_no_value(text) AS CASE WHEN lower(pig_cell(text)) NOT IN ('', 'na', 'n/a', 'null', 'none', '-', '?', '\n')
  THEN error(text || ' does not fit the type or the format that AutoStorage found') END;

-- A cell as a number in Java's syntax. It may have the unit, and groups of thousands. `marks` has the
-- column's possible decimal marks.
CREATE OR REPLACE TEMP MACRO pig_cell_number(text, marks, unit) AS list_transform(
  [CASE WHEN unit = '' THEN pig_cell(text) ELSE regexp_replace(pig_cell(text), '^(-?)' || unit || '|' || unit || '$', '\1') END],
  lambda _bare: CASE
    WHEN marks = '.,' AND regexp_full_match(_bare, '-?[1-9]\d{0,2}[.,]\d{3}') THEN pig_no_value(text)
    WHEN contains(marks, '.') AND regexp_full_match(_bare, '-?((0|[1-9]\d*)(\.\d+)?([eE][+-]?\d\d?)?|[1-9]\d{0,2}((,\d{3})+|( \d{3})+)(\.\d+)?)')
      THEN translate(_bare, ', ', '')
    WHEN contains(marks, ',') AND regexp_full_match(_bare, '-?(0|[1-9]\d*|[1-9]\d{0,2}((\.\d{3})+|( \d{3})+))(,\d+)?')
      THEN translate(_bare, ',. ', '.')
    ELSE pig_no_value(text) END)[1];

-- The number of a cell, which must have no fraction.
CREATE OR REPLACE TEMP MACRO pig_cell_whole(number) AS list_transform([number], lambda _whole:
  CASE WHEN regexp_full_match(_whole, '-?\d+') THEN _whole ELSE pig_no_value(_whole) END)[1];

INLINE pig_cell_int(number) AS CAST(pig_cell_whole(number) AS INTEGER);

INLINE pig_cell_long(number) AS CAST(pig_cell_whole(number) AS BIGINT);

INLINE pig_cell_biginteger(number) AS CAST(pig_cell_whole(number) AS HUGEINT);

INLINE pig_cell_bigdecimal(number) AS pig_chararray_to_bigdecimal(number);

-- The number of a cell as a double, which must hold all its digits.
CREATE OR REPLACE TEMP MACRO pig_cell_double(number) AS list_transform([number], lambda _real: CASE
  WHEN length(regexp_replace(_real, '[eE].*|\D', '', 'g')) <= 15 OR _real::DOUBLE::VARCHAR = _real THEN _real
  ELSE pig_no_value(_real) END)[1]::DOUBLE;

-- A cell as a boolean.
CREATE OR REPLACE TEMP MACRO pig_cell_boolean(text) AS coalesce(pig_boolean(pig_cell(text)), pig_no_value(text)::BOOLEAN);

-- A cell as a datetime: in ISO 8601, or as three numbers in the order 'dmy' or 'mdy'.
-- A year of two digits is among the hundred from `first_year`.
CREATE OR REPLACE TEMP MACRO pig_cell_datetime(text, part_order, first_year) AS list_transform([pig_cell(text)], lambda _date: coalesce(
  pig_datetime(CASE
    WHEN regexp_full_match(_date, '\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,3})?)?(Z|[+-](0\d|1[0-4]):\d\d)?)?') THEN _date
    WHEN part_order <> '' AND regexp_full_match(_date, '(\d\d?/\d\d?/|\d\d?\.\d\d?\.|\d\d?-\d\d?-)([1-9]\d)?\d\d')
    THEN list_transform([regexp_extract_all(_date, '\d+')], lambda _numbers: concat_ws('-',
      CASE WHEN length(_numbers[3]) = 4 THEN _numbers[3]::BIGINT ELSE first_year + (_numbers[3]::BIGINT + 100 - first_year % 100) % 100 END,
      _numbers[strpos(part_order, 'm')], _numbers[strpos(part_order, 'd')]))[1] END),
  pig_time(pig_no_value(_date), 0)))[1];

-- The value in the name of a file's folder, such as year=2024. The pattern captures it.
CREATE OR REPLACE TEMP MACRO pig_partition(file, pattern) AS coalesce(
  nullif(regexp_extract('/' || file, pattern, 1), ''), error(file || ' is not in folders like those that AutoStorage found'));
