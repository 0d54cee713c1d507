//! Days and moments: how people write them and how answers print them. The only user of chrono.

use std::{borrow::Cow, fmt, str::FromStr};

use chrono::{
    DateTime, Datelike, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, SecondsFormat,
    SubsecRound, TimeDelta, Timelike, Utc,
};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::diagnostic::Complaint;

/// A calendar day. The default stands in for one that could not be read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Day(NaiveDate);

/// An instant. It remembers the offset it was written with, but compares as UTC.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Moment(DateTime<FixedOffset>);

const YEARS: std::ops::RangeInclusive<i32> = 1900..=2999;
const DAY_SPELLINGS: [&str; 10] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d %B %Y",
    "%d-%B-%Y",
    "%B %d, %Y",
    "%B %d %Y",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%Y",
];

impl Day {
    pub(crate) fn plus_days(self, days: i64) -> Self {
        Self(self.0 + TimeDelta::days(days))
    }

    /// The moment at which a clock `offset_minutes` east of UTC shows `minute_of_day` on this day.
    pub(crate) fn at(self, minute_of_day: i64, offset_minutes: i32) -> Moment {
        let offset = FixedOffset::east_opt(offset_minutes * 60).expect("offsets are under a day");
        let utc = self.0.and_time(NaiveTime::MIN)
            + TimeDelta::minutes(minute_of_day - i64::from(offset_minutes));
        Moment(utc.and_utc().with_timezone(&offset))
    }
}

impl FromStr for Day {
    type Err = Complaint;

    fn from_str(text: &str) -> Result<Self, Complaint> {
        let text = text.trim();
        let mut readings = DAY_SPELLINGS
            .iter()
            .filter_map(|spelling| NaiveDate::parse_from_str(text, spelling).ok())
            .filter(|day| YEARS.contains(&day.year()));
        let Some(day) = readings.next() else {
            return Err(Complaint::new(
                format!("`{text}` is not a real date"),
                "write a day that exists, as YYYY-MM-DD",
            ));
        };
        // Only day/month/year and month/day/year can both match.
        match text
            .contains('/')
            .then(|| readings.find(|other| *other != day))
            .flatten()
        {
            Some(other) => Err(Complaint::new(
                format!("`{text}` could be {day} or {other}"),
                "write it as YYYY-MM-DD",
            )),
            None => Ok(Self(day)),
        }
    }
}

impl Moment {
    /// The present, to the millisecond.
    pub fn now() -> Self {
        Self(Utc::now().trunc_subsecs(3).fixed_offset())
    }

    pub(crate) fn epoch_millis(self) -> i64 {
        self.0.timestamp_millis()
    }

    /// The UTC day on which it falls.
    pub fn day(self) -> Day {
        Day(self.0.naive_utc().date())
    }

    /// As the server returns it, and as answers state it: `2024-09-10T13:00:00.000Z`.
    pub fn utc(self) -> String {
        self.0.to_utc().to_rfc3339_opts(SecondsFormat::Millis, true)
    }

    /// The mistake of taking the local clock's reading for UTC.
    pub(crate) fn local_clock_as_utc(self) -> Self {
        Self(self.0.naive_local().and_utc().fixed_offset())
    }

    /// The same UTC time of day on another day.
    pub(crate) fn moved_to(self, day: Day) -> Self {
        Self(
            day.0
                .and_time(self.0.naive_utc().time())
                .and_utc()
                .fixed_offset(),
        )
    }

    /// The local clock's reading, by a `strftime` pattern.
    pub(crate) fn format(self, pattern: &str) -> String {
        self.0.format(pattern).to_string()
    }
}

impl FromStr for Moment {
    type Err = Complaint;

    fn from_str(text: &str) -> Result<Self, Complaint> {
        let text = text.trim();
        let relaxed = || {
            text.to_uppercase()
                .replacen(
                    'T',
                    " ",
                    usize::from(text.contains(['T', 't']) && !text.contains(' ')),
                )
                .replace(" UTC", "Z")
        };
        let parsed = DateTime::parse_from_rfc3339(text)
            .or_else(|_| DateTime::parse_from_str(&relaxed(), "%Y-%m-%d %H:%M:%S%.f %#z"))
            .or_else(|_| DateTime::parse_from_str(&relaxed(), "%Y-%m-%d %H:%M %#z"));
        let lacks_offset = || {
            text.parse::<Day>().is_ok()
                || ["%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%d %H:%M"]
                    .iter()
                    .any(|pattern| NaiveDateTime::parse_from_str(&relaxed(), pattern).is_ok())
        };
        match parsed {
            Ok(at) if at.nanosecond() % 1_000_000 != 0 => Err(Complaint::new(
                format!("`{text}` is finer than the milliseconds that the server keeps"),
                "drop the extra digits",
            )),
            Ok(at) if YEARS.contains(&at.year()) && at.nanosecond() < 1_000_000_000 => Ok(Self(at)),
            Err(_) if lacks_offset() => Err(Complaint::new(
                format!("`{text}` has no UTC offset, so it is a different instant on each machine"),
                "give the time and end it with Z or an offset, as in 2024-09-10T09:00:00-04:00",
            )),
            _ => Err(Complaint::new(
                format!("`{text}` is not a real time"),
                "write it as in 2024-09-10T09:00:00-04:00",
            )),
        }
    }
}

impl fmt::Display for Day {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.to_rfc3339_opts(SecondsFormat::AutoSi, true))
    }
}

macro_rules! stored_as_text {
    ($type:ident, $format:literal) => {
        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                // The fixture reader knows this name, and checks the text where it can point at it.
                #[derive(Deserialize)]
                #[serde(rename = $format)]
                struct Text(String);
                Text::deserialize(deserializer)?.0.parse().map_err(|complaint: Complaint| de::Error::custom(complaint.message))
            }
        }

        impl JsonSchema for $type {
            fn schema_name() -> Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({ "type": "string", "format": $format })
            }
        }
    };
}

stored_as_text!(Day, "date");
stored_as_text!(Moment, "date-time");

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unambiguous_spellings_of_a_day_agree() {
        for text in [
            "2024-09-13",
            "2024/9/13",
            "13 Sep 2024",
            "September 13, 2024",
            "13/09/2024",
            "09/13/2024",
            "13.09.2024",
        ] {
            assert_eq!(
                text.parse::<Day>().unwrap().to_string(),
                "2024-09-13",
                "{text}"
            );
        }
        assert!(
            "01/02/2024"
                .parse::<Day>()
                .unwrap_err()
                .message
                .contains("2024-02-01 or 2024-01-02")
        );
        for text in ["2023-02-29", "13/09/24", "soon"] {
            assert!(text.parse::<Day>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_moment_needs_its_offset() {
        for text in [
            "2024-09-10T09:00:00-04:00",
            "2024-09-10 09:00 -04:00",
            "2024-09-10T13:00Z",
            "2024-09-10 13:00:00 UTC",
            "2024-09-10T15:00:00+0200",
        ] {
            assert_eq!(
                text.parse::<Moment>().unwrap().utc(),
                "2024-09-10T13:00:00.000Z",
                "{text}"
            );
        }
        for text in ["2024-09-10T09:00:00", "2024-09-10 09:00", "2024-09-10"] {
            assert!(
                text.parse::<Moment>()
                    .unwrap_err()
                    .message
                    .contains("no UTC offset"),
                "{text}"
            );
        }
    }
}
