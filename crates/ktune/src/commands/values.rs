//! The values of `--size` and of options in seconds.

use ktune_model::Size;
use std::time::Duration;

pub type SizeValues = (String, Vec<i64>);

/// Every combination of the values.
pub fn combinations(sizes: &[SizeValues]) -> Vec<Size> {
    let mut by_name = std::collections::BTreeMap::<String, Vec<i64>>::new();
    for (name, values) in sizes {
        let known = by_name.entry(name.clone()).or_default();
        for value in values {
            if !known.contains(value) {
                known.push(*value);
            }
        }
    }
    by_name.into_iter().fold(vec![Size::new()], |so_far, (name, values)| {
        let with =
            |size: &Size, value: i64| size.clone().into_iter().chain([(name.clone(), value)]).collect();
        so_far.iter().flat_map(|size| values.iter().map(|&value| with(size, value))).collect()
    })
}

pub fn parse_size(text: &str) -> Result<SizeValues, &'static str> {
    let parsed = text.split_once('=').and_then(|(name, values)| {
        let values = values.split(',').map(|value| value.trim().parse().ok());
        Some((name.trim().to_owned(), values.collect::<Option<_>>()?))
    });
    parsed.ok_or("write a name and whole numbers, as in n=1024 or n=512,1024")
}

pub fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    seconds(text, 1.0).ok_or("write a number of seconds above zero")
}

pub fn seconds(text: &str, scale: f64) -> Option<Duration> {
    Duration::try_from_secs_f64(text.parse::<f64>().ok()? * scale).ok().filter(|time| !time.is_zero())
}
