-- A datetime. Each value has its own offset from UTC in Pig, so it cannot be a TIMESTAMPTZ.
CREATE OR REPLACE TEMP MACRO pig_time(millis, zone_millis) AS list_transform([{'millis': millis::BIGINT, 'zone_millis': zone_millis::BIGINT}],
  lambda _made: CASE WHEN _made['millis'] IS NOT NULL THEN _made END)[1];

-- The date and the time of day that a datetime shows.
CREATE OR REPLACE TEMP MACRO pig_local(moment) AS list_transform([moment], lambda _moment: epoch_ms(_moment['millis'] + _moment['zone_millis']))[1];

-- A date, or null if there is no such day. A year that DuckDB cannot hold is an error.
CREATE OR REPLACE TEMP MACRO pig_date(year, month, day) AS
  CASE WHEN abs(year) > 290000 THEN error('the year ' || year || ' is out of range') ELSE TRY(make_date(year, month, day)) END;

-- A loaded field as a datetime, by the lenient rules of ISO 8601 that Pig follows.
CREATE OR REPLACE TEMP MACRO pig_datetime(text) AS list_transform(
  list_transform([text], lambda _text: CASE WHEN strpos(_text, ' ') IN (0, 11) THEN regexp_extract(_text,
    '^([+-]?\d{1,9})(?:-W(\d\d?)(?:-(\d))?|-(\d{3})|-(\d\d?)(?:-(\d\d?))?)?'
      || '(?:[T ](?:([01]?\d|2[0-3])(?::([0-5]?\d)(?::([0-5]?\d))?)?(?:[.,](\d{1,9}))?)?'
      || '(?:Z|([+-](?:[01]\d|2[0-3])(?::[0-5]\d(?::[0-5]\d(?:[.,]\d{1,3})?)?|[0-5]\d(?:[0-5]\d\d{0,3})?)?))?)?$',
    ['year', 'week', 'weekday', 'ordinal', 'month', 'day', 'hour', 'minute', 'second', 'fraction', 'zone']) END),
  lambda _iso: pig_time(
    epoch_ms(pig_iso_date(TRY_CAST(_iso['year'] AS BIGINT), _iso)) - pig_iso_offset(_iso['zone'])
      + ('0' || _iso['hour'])::BIGINT * 3600000 + ('0' || _iso['minute'])::BIGINT * 60000 + ('0' || _iso['second'])::BIGINT * 1000
      + coalesce(list_sum(list_transform(regexp_extract_all(_iso['fraction'], '.'), lambda _digit, _place: _digit::BIGINT
        * (CASE WHEN _iso['second'] <> '' THEN 10000 WHEN _iso['minute'] <> '' THEN 600000 ELSE 36000000 END // (10 ** _place)::BIGINT))), 0) // 10,
    pig_iso_offset(_iso['zone'])))[1];

-- The day that the parts of an ISO 8601 date name: by week, by ordinal, or by month.
CREATE OR REPLACE TEMP MACRO pig_iso_date(year, parts) AS CASE
  WHEN parts['week'] <> '' THEN list_filter(
    [date_trunc('week', pig_date(year, 1, 4))::DATE + 7 * parts['week']::INTEGER + coalesce(TRY_CAST(parts['weekday'] AS INTEGER), 1) - 8],
    lambda _day: isoyear(_day) = year AND week(_day) = parts['week']::INTEGER)[1]
  WHEN parts['ordinal'] <> '' THEN list_filter([pig_date(year, 1, 1) + parts['ordinal']::INTEGER - 1], lambda _day: date_part('year', _day) = year)[1]
  ELSE pig_date(year, coalesce(TRY_CAST(parts['month'] AS INTEGER), 1), coalesce(TRY_CAST(parts['day'] AS INTEGER), 1)) END;

-- The milliseconds of an offset such as +05:30, or 0 for none.
CREATE OR REPLACE TEMP MACRO pig_iso_offset(zone) AS list_transform([rpad(regexp_replace(zone, '\D', '', 'g'), 9, '0')], lambda _digits:
  _digits[1:2]::BIGINT * 3600000 + _digits[3:4]::BIGINT * 60000 + _digits[5:]::BIGINT)[1] * CASE WHEN zone[1] = '-' THEN -1 ELSE 1 END;

-- A chararray as a datetime. Other text is an error, as in Pig.
CREATE OR REPLACE TEMP MACRO pig_chararray_to_datetime(text) AS
  coalesce(pig_datetime(text), CASE WHEN text IS NOT NULL THEN error(text || ' is not an ISO 8601 date') END);

-- A datetime from the texts of its year, month, day, hour, minute, second and fraction of a second.
CREATE OR REPLACE TEMP MACRO pig_datetime_of_parts(parts) AS list_transform([parts], lambda _parts: pig_time(coalesce(
  CASE WHEN _parts[1] <> '' AND ('0' || _parts[4])::BIGINT < 24 AND ('0' || _parts[5])::BIGINT < 60 AND ('0' || _parts[6])::BIGINT < 60 THEN
    epoch_ms(pig_date(TRY_CAST(_parts[1] AS BIGINT), TRY_CAST(_parts[2] AS BIGINT), TRY_CAST(_parts[3] AS BIGINT)))
      + _parts[4]::BIGINT * 3600000 + _parts[5]::BIGINT * 60000 + _parts[6]::BIGINT * 1000 + rpad(_parts[7], 3, '0')::BIGINT END,
  error('ToDate: a text does not fit its pattern')), 0))[1];

-- The text that Pig prints for a datetime.
CREATE OR REPLACE TEMP MACRO pig_datetime_text(moment) AS list_transform([moment], lambda _time:
  printf(CASE WHEN year(pig_local(_time)) < 0 THEN '%05d' ELSE '%04d' END, year(pig_local(_time)))
    || strftime(pig_local(_time), '-%m-%dT%H:%M:%S.%g') || CASE WHEN _time['zone_millis'] = 0 THEN 'Z' ELSE
      CASE WHEN _time['zone_millis'] < 0 THEN '-' ELSE '+' END
        || regexp_replace(strftime(epoch_ms(abs(_time['zone_millis'])), '%H:%M:%S.%g'), '(:00)?\.000$', '') END)[1];

-- ToString with a pattern. Pig and strftime print other years differently.
CREATE OR REPLACE TEMP MACRO pig_datetime_format(moment, format) AS list_transform([pig_local(moment)], lambda _local: CASE
  WHEN year(_local) NOT BETWEEN 1 AND 9999 THEN error('ToString has no exact translation for the year ' || year(_local))
  ELSE strftime(_local, format) END)[1];

-- Adds years, then months, then milliseconds to a datetime.
CREATE OR REPLACE TEMP MACRO pig_add_period(moment, years, months, millis) AS list_transform([moment], lambda _time: pig_time(
  epoch_ms(pig_local(_time) + to_years(years) + to_months(months)) - _time['zone_millis'] + millis, _time['zone_millis']))[1];

INLINE pig_datetime_key(moment) AS moment['millis'];

INLINE pig_datetime_to_long(moment) AS moment['millis'];

INLINE pig_datetime_to_int(moment) AS pig_wrap_int(moment['millis']);

INLINE pig_datetime_to_float(moment) AS CAST(moment['millis'] AS FLOAT);

INLINE pig_datetime_to_double(moment) AS CAST(moment['millis'] AS DOUBLE);

INLINE pig_int_to_datetime(millis) AS pig_time(millis, 0);

INLINE pig_long_to_datetime(millis) AS pig_time(millis, 0);

INLINE pig_float_to_datetime(millis) AS pig_time(pig_float_to_long(millis), 0);

INLINE pig_double_to_datetime(millis) AS pig_time(pig_double_to_long(millis), 0);

INLINE pig_min_datetime(moment) AS arg_min(moment, moment['millis']);

INLINE pig_max_datetime(moment) AS arg_max(moment, moment['millis']);

INLINE pig_list_min_datetime(moments) AS list_min(moments);

INLINE pig_list_max_datetime(moments) AS list_max(moments);

INLINE pig_tounixtime(moment) AS moment['millis'] // 1000;

INLINE pig_getyear(moment) AS CAST(year(pig_local(moment)) AS INTEGER);

INLINE pig_getmonth(moment) AS CAST(month(pig_local(moment)) AS INTEGER);

INLINE pig_getday(moment) AS CAST(day(pig_local(moment)) AS INTEGER);

INLINE pig_gethour(moment) AS CAST(hour(pig_local(moment)) AS INTEGER);

INLINE pig_getminute(moment) AS CAST(minute(pig_local(moment)) AS INTEGER);

INLINE pig_getsecond(moment) AS CAST(second(pig_local(moment)) AS INTEGER);

INLINE pig_getmillisecond(moment) AS CAST(millisecond(pig_local(moment)) % 1000 AS INTEGER);

INLINE pig_getweek(moment) AS CAST(week(pig_local(moment)) AS INTEGER);

INLINE pig_getweekyear(moment) AS CAST(isoyear(pig_local(moment)) AS INTEGER);

INLINE pig_millisecondsbetween(later, earlier) AS later['millis'] - earlier['millis'];

INLINE pig_secondsbetween(later, earlier) AS pig_millisecondsbetween(later, earlier) // 1000;

INLINE pig_minutesbetween(later, earlier) AS pig_millisecondsbetween(later, earlier) // 60000;

INLINE pig_hoursbetween(later, earlier) AS pig_millisecondsbetween(later, earlier) // 3600000;

INLINE pig_daysbetween(later, earlier) AS pig_millisecondsbetween(later, earlier) // 86400000;

INLINE pig_weeksbetween(later, earlier) AS pig_millisecondsbetween(later, earlier) // 604800000;

-- Two datetimes as local times in the zone of the second, the earlier first, and the sign of their difference.
CREATE OR REPLACE TEMP MACRO pig_interval(later, earlier) AS list_transform([{'a': later, 'b': earlier}], lambda _two: {
  'sign': sign(_two['a']['millis'] - _two['b']['millis']),
  'first': epoch_ms(least(_two['a']['millis'], _two['b']['millis']) + _two['b']['zone_millis']),
  'last': epoch_ms(greatest(_two['a']['millis'], _two['b']['millis']) + _two['b']['zone_millis'])})[1];

-- The whole months between two datetimes. January 31 to February 28 is one.
CREATE OR REPLACE TEMP MACRO pig_monthsbetween(later, earlier) AS list_transform([pig_interval(later, earlier)], lambda _span:
  _span['sign'] * (date_diff('month', _span['first'], _span['last'])
    - (_span['first'] + to_months(date_diff('month', _span['first'], _span['last'])) > _span['last'])::INTEGER))[1];

-- The whole years between two datetimes, counted by days of the year without February 29.
CREATE OR REPLACE TEMP MACRO pig_yearsbetween(later, earlier) AS list_transform([pig_interval(later, earlier)], lambda _span:
  _span['sign'] * (year(_span['last']) - year(_span['first']) - (
    row(dayofyear(_span['last']) - (dayofyear(_span['first']) >= 60 AND NOT pig_is_past_leap_day(_span['first']) AND pig_is_past_leap_day(_span['last']))::INTEGER, _span['last']::TIME)
      < row(dayofyear(_span['first']) - pig_is_past_leap_day(_span['first'])::INTEGER, _span['first']::TIME))::INTEGER))[1];

-- Whether a time is on or after February 29 of its year.
CREATE OR REPLACE TEMP MACRO pig_is_past_leap_day(moment) AS dayofyear(moment) >= 60 AND dayofyear(make_date(year(moment), 12, 31)) = 366;

INLINE pig_isotounix(text) AS pig_chararray_to_datetime(text)['millis'];

INLINE pig_unixtoiso(millis) AS pig_datetime_text(pig_time(millis, 0));

-- The start of the year, month, week, day, hour, minute or second of an ISO 8601 text, in its own zone.
CREATE OR REPLACE TEMP MACRO pig_iso_start(text, unit) AS pig_datetime_text(list_transform([pig_chararray_to_datetime(text)], lambda _whole:
  pig_time(epoch_ms(date_trunc(unit, pig_local(_whole))) - _whole['zone_millis'], _whole['zone_millis']))[1]);

-- The instant of an ISO 8601 text, in UTC.
INLINE pig_utc(text) AS pig_time(pig_isotounix(text), 0);

INLINE pig_isotoyear(text) AS pig_iso_start(text, 'year');

INLINE pig_isotomonth(text) AS pig_iso_start(text, 'month');

INLINE pig_isotoweek(text) AS pig_iso_start(text, 'week');

INLINE pig_isotoday(text) AS pig_iso_start(text, 'day');

INLINE pig_isotohour(text) AS pig_iso_start(text, 'hour');

INLINE pig_isotominute(text) AS pig_iso_start(text, 'minute');

INLINE pig_isotosecond(text) AS pig_iso_start(text, 'second');

INLINE pig_isoyearsbetween(a, b) AS pig_yearsbetween(pig_utc(a), pig_utc(b));

INLINE pig_isomonthsbetween(a, b) AS pig_monthsbetween(pig_utc(a), pig_utc(b));

INLINE pig_isodaysbetween(a, b) AS pig_daysbetween(pig_utc(a), pig_utc(b));

INLINE pig_isohoursbetween(a, b) AS pig_hoursbetween(pig_utc(a), pig_utc(b));

INLINE pig_isominutesbetween(a, b) AS pig_minutesbetween(pig_utc(a), pig_utc(b));

INLINE pig_isosecondsbetween(a, b) AS pig_secondsbetween(pig_utc(a), pig_utc(b));

-- The datetime that shows the same local time at another offset.
CREATE OR REPLACE TEMP MACRO pig_at_offset(moment, zone_millis) AS pig_time(moment['millis'] - zone_millis, zone_millis);

-- The offset of a datetime, with this separator after its hours. It is `utc` if it is 0.
CREATE OR REPLACE TEMP MACRO pig_offset_text(moment, separator, utc) AS CASE
  WHEN moment['zone_millis'] = 0 THEN utc
  WHEN moment['zone_millis'] % 60000 <> 0 THEN error('ToString has no exact translation for an offset with seconds')
  ELSE printf('%s%02d%s%02d', CASE WHEN moment['zone_millis'] < 0 THEN '-' ELSE '+' END,
    abs(moment['zone_millis']) // 3600000, separator, abs(moment['zone_millis']) // 60000 % 60) END;

-- Adds an ISO 8601 period to a datetime, 1 or -1 times.
CREATE OR REPLACE TEMP MACRO pig_add_period_text(moment, period, times) AS list_transform([{'moment': moment, 'period': period}], lambda _shift: CASE
  WHEN _shift['moment'] IS NULL OR _shift['period'] IS NULL THEN NULL
  WHEN ends_with(_shift['period'], 'T') OR NOT regexp_full_match(_shift['period'],
    'P(-?\d{1,9}Y)?(-?\d{1,9}M)?(-?\d{1,9}W)?(-?\d{1,9}D)?(T(-?\d{1,9}H)?(-?\d{1,9}M)?(-?\d{1,9}(\.\d{1,3})?S)?)?')
    THEN error('the period ' || _shift['period'] || ' has no exact translation')
  ELSE list_transform([list_transform(['Y', 'M', 'W', 'D', 'H', 'M', 'S'], lambda _unit, _place: times * coalesce(nullif(regexp_extract(
      split_part(_shift['period'], 'T', 1 + _place // 5), '([-\d.]+)' || _unit, 1), ''), '0')::DECIMAL(25, 3))], lambda _counts:
    pig_add_period(_shift['moment'], _counts[1]::INTEGER, _counts[2]::INTEGER,
      (((((_counts[3] * 7 + _counts[4]) * 24 + _counts[5]) * 60 + _counts[6]) * 60 + _counts[7]) * 1000)::BIGINT))[1] END)[1];
