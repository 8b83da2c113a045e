//! What a winner of a `kport cc` program assumes of a launch. It says so in macros at the top of its source, which the
//! derived kernel reads too.

use std::collections::BTreeMap;
use std::fmt::Write;

const AXES: [&str; 3] = ["X", "Y", "Z"];

#[derive(Debug, PartialEq)]
pub struct Assumptions {
    /// As in [`crate::Origin::Program`].
    pub key: String,
    /// Of the launch that was tuned, in threads.
    pub block: [u64; 3],
    pub global: [u64; 3],
    /// Each integer argument by its index, with the value that it always had, if it had one.
    pub integers: BTreeMap<usize, Option<i64>>,
}

impl Assumptions {
    pub fn macros(&self) -> String {
        let mut text = format!("#define KP_TUNED_FOR {}\n", self.key);
        for ((axis, block), size) in AXES.iter().zip(self.block).zip(self.global) {
            _ = writeln!(text, "#define KP_BLOCK_{axis} {block}\n#define KP_SIZE_{axis} {size}");
        }
        for (index, value) in &self.integers {
            if let Some(value) = value {
                _ = writeln!(text, "#define KP_VALUE_{index} {value}");
            }
            let meaning = value.map_or("given".into(), |_| format!("(KP_FIXED ? KP_VALUE_{index} : given)"));
            _ = writeln!(text, "#define KP_ARGUMENT_{index}(given) {meaning}");
        }
        text
    }

    /// `None` for the source of another kind of winner. The integers that varied are left out.
    pub fn of(source: &str) -> Option<Self> {
        let head = source.lines().take_while(|line| *line != "#if KP_DERIVED");
        let macros =
            BTreeMap::from_iter(head.filter_map(|line| line.strip_prefix("#define KP_")?.split_once(' ')));
        let triple = |name: &str| {
            let [x, y, z] = AXES.map(|axis| macros.get(format!("{name}_{axis}").as_str())?.parse().ok());
            Some([x?, y?, z?])
        };
        let constant = |(name, value): (&&str, &&str)| {
            Some((name.strip_prefix("VALUE_")?.parse().ok()?, value.parse().ok()))
        };
        Some(Assumptions {
            key: macros.get("TUNED_FOR")?.to_string(),
            block: triple("BLOCK")?,
            global: triple("SIZE")?,
            integers: macros.iter().filter_map(constant).collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_macros_give_back_what_must_be_checked() {
        let integers = BTreeMap::from([(1, Some(-7)), (2, None)]);
        let mut written = Assumptions { key: "k1".into(), block: [32, 8, 1], global: [64, 16, 1], integers };
        let source = format!("#define KP_X 4\n{}#if KP_DERIVED\n#define KP_VALUE_9 1\n", written.macros());
        written.integers.remove(&2);
        assert_eq!(Assumptions::of(&source), Some(written));
        assert_eq!(Assumptions::of("#define KP_X 4\n"), None);
    }
}
