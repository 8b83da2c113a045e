//! The templates that ktune ships, and what was measured of them.

use ktune_model::{Device, DeviceKind, Params};
use serde_json::Value;

pub struct Template {
    pub name: &'static str,
    pub summary: &'static str,
    source: &'static str,
    plain: &'static str,
    /// CSV; see `tuning-db/README.md`.
    measured: &'static str,
}

macro_rules! templates {
    ($($name:literal: $summary:literal,)*) => {
        pub const ALL: &[Template] = &[$(Template {
            name: $name,
            summary: $summary,
            source: include_str!(concat!("../templates/", $name, ".cl.j2")),
            plain: include_str!(concat!("../templates/", $name, "_plain.cl")),
            measured: include_str!(concat!("../measured/", $name, ".csv")),
        }),*];
    };
}

templates! {
    "gemm": "single-precision matrix product",
    "convolution": "2D convolution",
    "stencil": "3D FDTD stencil",
    "reduce": "sum of an array",
    "scan": "prefix sums",
    "transpose": "matrix transpose",
    "histogram": "histogram of bytes",
    "nbody": "all-pairs gravity",
    "mersenne": "parallel MT19937 random numbers",
}

const MACROS: &str = include_str!("../templates/macros.j2");

/// One shipped search: a device's results at one size, the winner first.
pub struct Measured {
    api: String,
    kind: String,
    name: String,
    platform: String,
    size: String,
    pub results: Vec<(Params, f64)>,
}

impl Template {
    /// Each file's name and text, the template first.
    pub fn files(&self) -> [(String, &'static str); 3] {
        [
            (format!("{}.cl.j2", self.name), self.source),
            (format!("{}_plain.cl", self.name), self.plain),
            ("macros.j2".into(), MACROS),
        ]
    }

    pub fn measured(&self) -> Vec<Measured> {
        const LEADING_COLUMNS: usize = 7;
        let mut reader = csv::Reader::from_reader(self.measured.as_bytes());
        let header = reader.headers().cloned().unwrap_or_default();
        let mut searches: Vec<Measured> = Vec::new();
        for row in reader.records().flatten() {
            let [api, kind, name, platform, _driver, size, time_ms] =
                std::array::from_fn(|column| row.get(column).unwrap_or_default().to_owned());
            let is_same =
                |last: &Measured| (&last.name, &last.platform, &last.size) == (&name, &platform, &size);
            if !searches.last().is_some_and(is_same) {
                searches.push(Measured { api, kind, name, platform, size, results: Vec::new() });
            }
            let value = |text: &str| serde_json::from_str(text).unwrap_or_else(|_| Value::from(text));
            let params = header.iter().zip(&row).skip(LEADING_COLUMNS);
            let params = params.map(|(name, text)| (name.into(), value(text))).collect();
            if let (Some(search), Ok(time_ms)) = (searches.last_mut(), time_ms.parse()) {
                search.results.push((params, time_ms));
            }
        }
        searches
    }
}

impl Measured {
    pub fn is_of_kind(&self, kind: DeviceKind) -> bool {
        self.kind == kind.name()
    }
}

/// The shipped searches of a kernel with this name and these parameters, the likest device's first.
pub fn measured(kernel: &str, params: &[&str], device: &Device) -> Vec<Measured> {
    let template = ALL.iter().find(|template| template.name == kernel);
    let mut searches = template.map_or(Vec::new(), Template::measured);
    let has_params = |(known, _): &(Params, f64)| {
        known.len() == params.len() && params.iter().all(|&name| known.contains_key(name))
    };
    searches.retain(|search| search.results.first().is_some_and(has_params));
    searches.sort_by_key(|search| {
        let same_api = search.api == device.api.name();
        (
            !search.is_of_kind(device.kind),
            !same_api,
            search.platform != device.platform,
            search.name != device.name,
        )
    });
    searches
}
