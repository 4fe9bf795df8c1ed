//! Pig's `datetime`: an instant and a zone, with the range and the text of Joda-Time.

pub mod calendar;
mod iso;
mod reader;
pub mod scan;
mod zone;

use std::fmt;

use serde::{Deserialize, Serialize};

use calendar::{Date, MILLIS_PER_DAY, TimeOfDay};
pub use reader::DateTimeReader;
pub use zone::{Zone, write_offset};

/// An instant, and the zone in which its fields are read and printed.
///
/// There is no `PartialEq`, because Pig compares datetimes by [`DateTime::millis`] alone.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DateTime {
    millis: i64,
    zone: Zone,
}

impl DateTime {
    #[inline]
    pub fn new(millis: i64, zone: Zone) -> Self {
        Self { millis, zone }
    }

    /// Parses ISO 8601 text, in which a space may replace the `T`. Text with no offset is a local
    /// time in the zone `default`.
    pub fn parse_iso(text: &str, default: &Zone) -> Option<Self> {
        let (local, offset) = iso::parse(text.as_bytes())?;
        Self::from_local(local, offset.map_or_else(|| default.clone(), Zone::fixed))
    }

    /// Converts a local time in `zone` to an instant. If a clock change repeats that time, returns
    /// the earlier instant. If a clock change skips it, returns `None`.
    #[inline]
    pub fn from_local(local: i64, zone: Zone) -> Option<Self> {
        let millis = zone.first_instant_of(local)?;
        Some(Self { millis, zone })
    }

    /// Returns the milliseconds since 1970-01-01T00:00Z.
    #[inline]
    pub fn millis(&self) -> i64 {
        self.millis
    }

    #[inline]
    pub fn zone(&self) -> &Zone {
        &self.zone
    }

    pub fn offset_seconds(&self) -> i32 {
        self.offset_millis() / 1000
    }

    #[inline]
    pub fn offset_millis(&self) -> i32 {
        self.zone.offset_at(self.millis)
    }

    /// Returns the local time, in milliseconds since 1970-01-01T00:00 local time.
    #[inline]
    pub fn local_millis(&self) -> i64 {
        self.millis.saturating_add(self.offset_millis().into())
    }

    #[inline]
    pub fn date(&self) -> Date {
        Date::from_days(self.local_millis().div_euclid(MILLIS_PER_DAY))
    }

    #[inline]
    pub fn time(&self) -> TimeOfDay {
        TimeOfDay::from_local_millis(self.local_millis())
    }

    /// Appends the text that Pig prints, such as `2024-03-10T08:30:00.000+05:30`.
    pub fn write_text(&self, out: &mut Vec<u8>) {
        let offset = self.offset_millis();
        iso::write_local(self.millis.saturating_add(offset.into()), out);
        match offset {
            0 => out.push(b'Z'),
            _ => write_offset(offset, true, out),
        }
    }

    /// Appends the binary form: eight little-endian bytes of the instant, then the zone.
    #[inline]
    pub fn encode(&self, out: &mut Vec<u8>) {
        Self::encode_parts(self.millis, &self.zone, out);
    }

    #[inline]
    pub(crate) fn encode_parts(millis: i64, zone: &Zone, out: &mut Vec<u8>) {
        out.extend_from_slice(&millis.to_le_bytes());
        zone.encode(out);
    }

    /// Reads the whole of `bytes`, as written by [`DateTime::encode`].
    #[inline]
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let (millis, zone) = bytes.split_first_chunk()?;
        Some(Self::new(i64::from_le_bytes(*millis), Zone::decode(zone)?))
    }
}

impl fmt::Display for DateTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = Vec::with_capacity(32);
        self.write_text(&mut text);
        f.write_str(&String::from_utf8_lossy(&text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reprint(text: &str, zone: &str) -> Option<String> {
        DateTime::parse_iso(text, &Zone::parse(zone)?).map(|parsed| parsed.to_string())
    }

    #[test]
    fn reads_every_iso_shape() {
        for (text, expected) in [
            ("2024", "2024-01-01T00:00:00.000Z"),
            ("2024-3-5", "2024-03-05T00:00:00.000Z"),
            ("2024-060", "2024-02-29T00:00:00.000Z"),
            ("2020-W53-7", "2021-01-03T00:00:00.000Z"),
            ("2024-03-05 10:20", "2024-03-05T10:20:00.000Z"),
            ("2024-03-05T10.5", "2024-03-05T10:30:00.000Z"),
            ("2024-03-05T1:2:3,45678-0530", "2024-03-05T01:02:03.456-05:30"),
            ("20240305", "20240305-01-01T00:00:00.000Z"),
            ("-44-03-15T+01", "-0044-03-15T00:00:00.000+01:00"),
        ] {
            assert_eq!(reprint(text, "UTC").as_deref(), Some(expected), "{text}");
        }
    }

    #[test]
    fn refuses_what_is_not_a_date() {
        for text in ["", "2023-02-29", "2024-01-01T24:00", "2024-01-01Z", "999999999", "é"] {
            assert_eq!(reprint(text, "UTC"), None, "{text}");
        }
    }

    #[test]
    fn skipped_times_fail_and_repeated_times_are_the_earlier() {
        assert_eq!(reprint("2015-03-08T02:30", "America/New_York"), None);
        assert_eq!(
            reprint("2015-11-01T01:30", "America/New_York").as_deref(),
            Some("2015-11-01T01:30:00.000-04:00")
        );
    }

    #[test]
    fn summer_time_goes_on_past_the_year_9999() {
        assert_eq!(
            reprint("123456-07-01", "Europe/Paris").as_deref(),
            Some("123456-07-01T00:00:00.000+02:00")
        );
    }

    #[test]
    fn the_binary_form_keeps_instant_and_zone() {
        for id in ["UTC", "-03:30", "Asia/Kolkata"] {
            for millis in [i64::MIN, -1, i64::MAX] {
                let original = DateTime::new(millis, Zone::parse(id).unwrap());
                let mut bytes = Vec::new();
                original.encode(&mut bytes);
                let copy = DateTime::decode(&bytes).unwrap();
                assert_eq!((copy.millis(), copy.zone().to_string()), (millis, id.to_owned()));
                assert_eq!(copy.to_string(), original.to_string());
            }
        }
    }
}
