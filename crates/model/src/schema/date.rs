//! Dates. OCL sees one as its text in UTC, with every field at full width, so that texts compare as instants do.

const MINUTE: i64 = 60_000;
const DAY: i64 = 24 * 60 * MINUTE;

/// The days in 400 years, after which the calendar repeats.
const ERA: i64 = 146_097;

/// Takes a separator and the digits after it off a text, if it starts so.
fn field<'t>(text: &mut &'t str, separator: &str) -> Option<&'t str> {
    let rest = text.strip_prefix(separator)?;
    let (digits, rest) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    if digits.is_empty() {
        return None;
    }
    *text = rest;
    Some(digits)
}

fn number(text: &mut &str, separator: &str) -> Option<i64> {
    field(text, separator)?.parse::<i32>().ok().map(i64::from)
}

/// The days from 1 March of the year 0 to the first of a month. With the year starting in March, a leap day is last.
fn days_before(year: i64, month: i64) -> i64 {
    let months = year * 12 + month - 3;
    let (year, month) = (months.div_euclid(12), months.rem_euclid(12));
    year * 365 + year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400) + (153 * month + 2) / 5
}

/// The milliseconds of a time of day such as `T10:30`, `T10:30:00.000+0900` or `T10:30:00Z`, in UTC.
fn time(mut text: &str) -> Option<i64> {
    let text = &mut text;
    let mut time = (number(text, "T")? * 60 + number(text, ":")?) * MINUTE;
    if let Some(seconds) = number(text, ":") {
        let fraction = field(text, ".").unwrap_or_default().bytes().chain([b'0'; 3]).take(3);
        time += seconds * 1000 + fraction.fold(0, |sum, digit| sum * 10 + i64::from(digit - b'0'));
    }
    for (sign, factor) in [("+", -MINUTE), ("-", MINUTE)] {
        if let Some(digits) = field(text, sign) {
            let offset = i64::from(digits.parse::<i32>().ok()?);
            let minutes = match digits.len() {
                ..=2 => offset * 60 + number(text, ":").unwrap_or(0),
                _ => offset / 100 * 60 + offset % 100,
            };
            return Some(time + factor * minutes);
        }
    }
    Some(time)
}

/// The milliseconds from 1 March of the year 0, if the text is a date in the years 0 to 9999. As in EMF, a date starts
/// with a year, a month and a day, a field that is too large carries over, and what follows the date is passed by. One
/// with no zone is in UTC.
pub(crate) fn instant(text: &str) -> Option<i64> {
    let text = &mut text.trim_ascii_start();
    let days = days_before(number(text, "")?, number(text, "-")?) + number(text, "-")? - 1;
    let instant = days.checked_mul(DAY)?.checked_add(time(text).unwrap_or(0))?;
    (days_before(0, 1) * DAY..days_before(10_000, 1) * DAY).contains(&instant).then_some(instant)
}

/// An instant as `2020-12-31T23:59:00.000`, in UTC, and then the way in which its type writes that zone.
pub(super) fn spelled(instant: i64, zone: &str) -> String {
    let (days, time) = (instant.div_euclid(DAY), instant.rem_euclid(DAY));
    // The estimate is at most one year short.
    let year = ((days + 58) * 400).div_euclid(ERA);
    let months = (0..36).map(|month| (year - 1 + month / 12, month % 12 + 1));
    let (year, month) =
        months.rev().find(|&(year, month)| days_before(year, month) <= days).unwrap_or((0, 1));
    let day = days - days_before(year, month) + 1;
    let (hour, minute, second, milli) =
        (time / MINUTE / 60, time / MINUTE % 60, time / 1000 % 60, time % 1000);
    format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{milli:03}{zone}")
}
