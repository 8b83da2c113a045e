//! Choosing devices by the `--device` selectors.

use super::{Found, WHAT_TO_INSTALL, discover};
use crate::{scratch::Scratch, text};
use anyhow::{Result, bail};
use ktune_model::Api;

/// The devices that any of `selectors` names. It is an error if one of them names none.
pub fn select(selectors: &[String], scratch: &Scratch) -> Result<Vec<Found>> {
    let (selectors, divisions): (Vec<_>, Vec<_>) =
        selectors.iter().map(|selector| Division::split_off(selector.trim())).unzip();
    // Starting a driver takes up to a second, so an API that cannot match is not asked.
    let could_match = |api: &Api| {
        let excludes = |selector: &String| {
            matches!(
                (api, selector.split(':').next()),
                (Api::Cuda, Some("opencl" | "cpu" | "native"))
                    | (Api::OpenCl, Some("cuda" | "native"))
                    | (Api::Native, Some("cuda" | "opencl" | "gpu"))
            )
        };
        !selectors.iter().all(excludes)
    };
    let apis: Vec<_> = Api::ALL.iter().copied().filter(could_match).collect();
    let devices = discover(&apis, scratch)?;
    if let Some(selector) =
        selectors.iter().find(|selector| !devices.iter().any(|found| found.matches(selector)))
    {
        let all = if apis == Api::ALL { devices } else { discover(Api::ALL, scratch)? };
        let names = all.iter().map(|found| format!("{} {}", found.id, text::device(&found.info.identity)));
        let names: Vec<_> = names.collect();
        let all_words = format!("all cpu gpu cuda opencl pocl {}", names.join(" ").to_lowercase());
        let words = all_words.split([' ', '(', ')']).filter(|word| word.len() > 2 && word != selector);
        let near = Some(ktune_core::did_you_mean(selector, words)).filter(|help| help.starts_with("did"));
        let near = near.map_or(String::new(), |help| format!(" {help}"));
        let advice = if names.len() == 1 { format!("\n{WHAT_TO_INSTALL}") } else { String::new() };
        bail!("no device matches `{selector}`;{near} these are here:\n  {}{advice}", names.join("\n  "));
    }
    let mut chosen: Vec<Found> = Vec::new();
    for whole in &devices {
        // `native` needs no driver, so it is always there. It is chosen by its name, or where nothing else matches.
        let is_chosen = |selector: &str| {
            let is_only = || devices.iter().filter(|found| found.matches(selector)).count() == 1;
            whole.matches(selector) && (whole.info.identity.api != Api::Native || is_only())
        };
        for (_, division) in selectors.iter().zip(&divisions).filter(|(selector, _)| is_chosen(selector)) {
            let mut named = division.map_or(Ok(vec![whole.clone()]), |division| division.apply(whole))?;
            named.retain(|found| chosen.iter().all(|known| known.id != found.id));
            chosen.extend(named);
        }
    }
    Ok(chosen)
}

impl Found {
    fn matches(&self, selector: &str) -> bool {
        let identity = &self.info.identity;
        match selector {
            "all" => true,
            "cpu" | "gpu" => identity.kind.name() == selector,
            "cuda" | "opencl" | "native" => identity.api.name() == selector,
            _ if ["cuda:", "opencl:", "native:"].iter().any(|api| selector.starts_with(api)) => {
                self.id == selector
            }
            _ => {
                let short = short_name(&identity.platform);
                let names =
                    [short, &identity.name, &identity.platform, &identity.vendor, &self.info.vendor_name];
                names.iter().any(|name| name.to_lowercase().contains(selector))
            }
        }
    }
}

pub fn short_name(platform: &str) -> &str {
    if platform == "Portable Computing Language" { "PoCL" } else { platform }
}

/// What follows a selector's `/`: `N` for N equal sub-devices, or `N.K` for the one numbered K.
#[derive(Clone, Copy)]
struct Division {
    count: usize,
    only: Option<usize>,
}

impl Division {
    fn split_off(selector: &str) -> (String, Option<Division>) {
        let divided = selector.rsplit_once('/').and_then(|(whole, parts)| {
            let (count, only) =
                parts.split_once('.').map_or((parts, None), |(count, only)| (count, Some(only)));
            Some((
                whole,
                Some(Division { count: count.parse().ok()?, only: only.map(str::parse).transpose().ok()? }),
            ))
        });
        let (whole, division) = divided.unwrap_or((selector, None));
        (whole.to_lowercase(), division)
    }

    fn apply(self, whole: &Found) -> Result<Vec<Found>> {
        let (Division { count, only }, label) = (self, whole.label());
        let Some(parts) = whole.info.parts(count) else {
            match whole.info.max_sub_devices.min(whole.info.compute_units) {
                ..2 => bail!("{label} has no sub-devices"),
                most => bail!("{label} cannot be divided into {count}; choose from 2 to {most}"),
            }
        };
        if only.is_some_and(|only| only >= count) {
            bail!("the {count} sub-devices of {label} are numbered from 0 to {}", count - 1);
        }
        let parts = parts.into_iter().enumerate().filter(|(index, _)| only.is_none_or(|only| only == *index));
        let found =
            |(index, info)| Found { id: format!("{}/{count}.{index}", whole.id), info, ..whole.clone() };
        Ok(parts.map(found).collect())
    }
}
