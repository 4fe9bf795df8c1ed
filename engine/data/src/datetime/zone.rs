//! Time zones that are named and resolved as in Joda-Time. `jiff` supplies the zone database.

use std::fmt;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::calendar::{DAYS_PER_CYCLE, MILLIS_PER_DAY, TimeOfDay};
use super::iso::last_two_digits;
use super::scan::DateScanner;

const FIXED_TAG: u8 = 0;
const REGION_TAG: u8 = 1;

/// A time zone: a fixed offset such as `+05:30`, or a region such as `Europe/Paris`.
#[derive(Clone, Debug, PartialEq)]
pub struct Zone(ZoneRules);

#[derive(Clone, Debug, PartialEq)]
enum ZoneRules {
    /// A fixed offset, in milliseconds ahead of UTC.
    Fixed(i32),
    /// A region. It always has an IANA name, so another process can look up the same rules.
    Region(TimeZone),
}

impl Zone {
    #[inline]
    pub fn utc() -> Self {
        Self::fixed(0)
    }

    #[inline]
    pub fn fixed(offset_millis: i32) -> Self {
        Self(ZoneRules::Fixed(offset_millis))
    }

    /// Returns the zone that `TZ` or the operating system specifies.
    pub fn system() -> Self {
        let system = TimeZone::system();
        let named = system.iana_name().filter(|name| !name.ends_with("UTC"));
        named
            .and_then(Self::parse)
            .unwrap_or_else(|| Self::fixed(system.to_offset(Timestamp::now()).seconds() * 1000))
    }

    /// Parses `UTC`, an offset, or a case-sensitive region name.
    pub fn parse(id: &str) -> Option<Self> {
        if id == "UTC" {
            return Some(Self::utc());
        }
        let mut text = DateScanner(id.as_bytes());
        if let Some(offset) = text.offset() {
            return text.0.is_empty().then(|| Self::fixed(offset));
        }
        let region = TimeZone::get(id).ok()?;
        (region.iana_name() == Some(id)).then_some(Self(ZoneRules::Region(region)))
    }

    /// Returns the zone's name in an Arrow type, or `None` for an offset that is not whole minutes.
    pub fn arrow_name(&self) -> Option<String> {
        match &self.0 {
            ZoneRules::Fixed(0) => Some("UTC".into()),
            ZoneRules::Fixed(offset) => {
                let mut name = Vec::new();
                write_offset(*offset, true, &mut name);
                String::from_utf8(name).ok().filter(|_| offset % 60_000 == 0)
            }
            ZoneRules::Region(region) => region.iana_name().map(str::to_owned),
        }
    }

    /// Returns the UTC offset in milliseconds at the given instant.
    #[inline]
    pub fn offset_at(&self, millis: i64) -> i32 {
        match &self.0 {
            ZoneRules::Fixed(offset) => *offset,
            ZoneRules::Region(region) => {
                region.to_offset(equivalent_timestamp(millis)).seconds() * 1000
            }
        }
    }

    /// Returns the zone's abbreviation at the given instant, such as `PDT`.
    pub fn abbreviation_at(&self, millis: i64) -> Option<String> {
        let ZoneRules::Region(region) = &self.0 else {
            return (*self == Self::utc()).then(|| "UTC".to_owned());
        };
        let info = region.to_offset_info(equivalent_timestamp(millis));
        let name = info.abbreviation();
        name.starts_with(char::is_alphabetic).then(|| name.to_owned())
    }

    /// Returns the earliest instant whose local time is `local`, or `None` if a clock change skips
    /// that time.
    #[inline]
    pub fn first_instant_of(&self, local: i64) -> Option<i64> {
        if let ZoneRules::Fixed(offset) = self.0 {
            return local.checked_sub(offset.into());
        }
        self.first_instant_in_region(local)
    }

    fn first_instant_in_region(&self, local: i64) -> Option<i64> {
        // No zone changes its offset twice in two days, so it is enough to try the offsets of the
        // day before and the day after.
        [-MILLIS_PER_DAY, MILLIS_PER_DAY].into_iter().find_map(|side| {
            let offset = self.offset_at(local.saturating_add(side));
            let instant = local.checked_sub(offset.into())?;
            (self.offset_at(instant) == offset).then_some(instant)
        })
    }

    /// Like [`Zone::first_instant_of`], but a skipped time moves forward by the length of the gap.
    #[inline]
    pub fn nearest_instant_of(&self, local: i64) -> Option<i64> {
        self.first_instant_of(local).or_else(|| {
            local.checked_sub(self.offset_at(local.saturating_sub(MILLIS_PER_DAY)).into())
        })
    }

    #[inline]
    pub(super) fn encode(&self, out: &mut Vec<u8>) {
        match &self.0 {
            ZoneRules::Fixed(0) => {}
            ZoneRules::Fixed(offset) => {
                out.push(FIXED_TAG);
                out.extend_from_slice(&offset.to_le_bytes());
            }
            ZoneRules::Region(region) => {
                out.push(REGION_TAG);
                out.extend_from_slice(region.iana_name().unwrap_or("UTC").as_bytes());
            }
        }
    }

    #[inline]
    pub(super) fn decode(bytes: &[u8]) -> Option<Self> {
        match bytes {
            [] => Some(Self::utc()),
            [FIXED_TAG, offset @ ..] => {
                Some(Self::fixed(i32::from_le_bytes(offset.try_into().ok()?)))
            }
            [REGION_TAG, name @ ..] => Self::parse(str::from_utf8(name).ok()?),
            _ => None,
        }
    }
}

/// Returns an instant within `jiff`'s range at which every zone has the same offset as at `millis`.
fn equivalent_timestamp(millis: i64) -> Timestamp {
    const CYCLE: i64 = DAYS_PER_CYCLE * MILLIS_PER_DAY;
    let millis = if millis >= 2 * CYCLE { CYCLE + millis % CYCLE } else { millis };
    Timestamp::from_second(millis.div_euclid(1000)).unwrap_or(Timestamp::MIN)
}

/// Appends a UTC offset as `+hhmm`. With `colons`, appends `+hh:mm` and any non-zero seconds and
/// milliseconds.
pub fn write_offset(offset_millis: i32, colons: bool, out: &mut Vec<u8>) {
    let size = TimeOfDay::from_local_millis(i64::from(offset_millis).abs());
    out.push(if offset_millis < 0 { b'-' } else { b'+' });
    out.extend_from_slice(&last_two_digits(size.hour));
    if colons {
        out.push(b':');
    }
    out.extend_from_slice(&last_two_digits(size.minute));
    if colons && (size.second, size.milli) != (0, 0) {
        out.push(b':');
        out.extend_from_slice(&last_two_digits(size.second));
        if size.milli != 0 {
            out.extend_from_slice(format!(".{:03}", size.milli).as_bytes());
        }
    }
}

/// Prints the zone's name in the form that [`Zone::parse`] accepts.
impl fmt::Display for Zone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            ZoneRules::Fixed(0) => f.write_str("UTC"),
            ZoneRules::Fixed(offset) => {
                let mut text = Vec::new();
                write_offset(*offset, true, &mut text);
                f.write_str(&String::from_utf8_lossy(&text))
            }
            ZoneRules::Region(region) => f.write_str(region.iana_name().unwrap_or("UTC")),
        }
    }
}

impl Serialize for Zone {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Zone {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let id = String::deserialize(deserializer)?;
        Self::parse(&id).ok_or_else(|| de::Error::custom(format!("unknown time zone '{id}'")))
    }
}
