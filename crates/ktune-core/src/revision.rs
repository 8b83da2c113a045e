//! The key under which results are stored: a hash of everything that decides what a kernel computes.
//!
//! Users' databases hold these keys, so the text that is hashed is a stored format. Every label in it is spelled out
//! here, and does not follow the name of a Rust field. Each struct is taken apart in full, so a new field does not compile
//! until it is either written or set aside. Write a new one only where it is present, as `image` is, and existing keys
//! stay as they are. `tests/released` has keys from a release to check that against.

use ktune_model::{InputRole, key_of};

use crate::data::Tolerance;
use crate::expression::Expression;
use crate::project::{Code, Input, LoadOptions};
use crate::spec::image::Image;
use crate::spec::{Argument, Binding, Data, FillSpec, Located, Memory, Reference, Role, Spec, Step};

pub fn of(code: &Code, spec: &Spec, inputs: &[Input], options: &LoadOptions) -> String {
    // The first value of each parameter makes the reference.
    let mut firsts: Vec<_> =
        spec.params.iter().map(|param| format!("{}={}", param.name, param.values[0])).collect();
    firsts.sort();
    let compiling = group("", &[&spec.opencl_options, &spec.cuda_options, &options.defines]);
    let meaning = group("", &[&firsts, &spec.steps, &spec.arguments, &spec.reference, &compiling]);
    let others = inputs.iter().filter(|input| matches!(input.role, InputRole::Include | InputRole::Data));
    key_of([code.text.trim(), &meaning.0].into_iter().chain(others.map(|input| input.hash.as_str())))
}

/// Text that is already in its stored form.
struct Written(String);

trait Stored {
    fn write(&self) -> Written;
}

fn joined(parts: impl Iterator<Item = String>) -> String {
    parts.collect::<Vec<_>>().join(", ")
}

/// `label(a, b)`
fn group(label: &str, parts: &[&dyn Stored]) -> Written {
    Written(format!("{label}({})", joined(parts.iter().map(|part| part.write().0))))
}

/// `label { key: a, other: b }`
fn record(label: &str, fields: &[(&str, &dyn Stored)]) -> Written {
    Written(format!(
        "{label} {{ {} }}",
        joined(fields.iter().map(|(key, part)| format!("{key}: {}", part.write().0)))
    ))
}

fn word(text: &str) -> Written {
    Written(text.into())
}

/// These are written as Rust's literals.
macro_rules! literals {
    ($($ty:ty),*) => {$(
        impl Stored for $ty {
            fn write(&self) -> Written {
                Written(format!("{self:?}"))
            }
        }
    )*};
}
literals!((), bool, u32, usize, f64, String);

impl Stored for Written {
    fn write(&self) -> Written {
        word(&self.0)
    }
}

impl<T: Stored> Stored for Option<T> {
    fn write(&self) -> Written {
        self.as_ref().map_or_else(|| word("None"), |value| group("Some", &[value]))
    }
}

impl<T: Stored> Stored for Vec<T> {
    fn write(&self) -> Written {
        Written(format!("[{}]", joined(self.iter().map(|element| element.write().0))))
    }
}

impl<A: Stored, B: Stored> Stored for (A, B) {
    fn write(&self) -> Written {
        group("", &[&self.0, &self.1])
    }
}

/// Moving a line changes no result.
impl<T: Stored> Stored for Located<T> {
    fn write(&self) -> Written {
        self.value.write()
    }
}

impl Stored for Expression {
    fn write(&self) -> Written {
        self.text.to_string().write()
    }
}

impl Stored for Step {
    fn write(&self) -> Written {
        let Step { kernel, range, counts_groups, local, shared, when, bindings, place } = self;
        let launch: [(&str, &dyn Stored); 4] =
            [("kernel", kernel), ("range", range), ("counts_groups", counts_groups), ("local", local)];
        let rest: [(&str, &dyn Stored); 4] =
            [("shared", shared), ("when", when), ("bindings", bindings), ("place", place)];
        record("Step", &[launch, rest].concat())
    }
}

impl Stored for Binding {
    fn write(&self) -> Written {
        match self {
            Binding::Argument(index) => group("Argument", &[index]),
            Binding::Value(values) => group("Value", &[values]),
        }
    }
}

impl Stored for Reference {
    fn write(&self) -> Written {
        let Reference { file, step } = self;
        record("Reference", &[("file", file), ("step", step)])
    }
}

impl Stored for Argument {
    fn write(&self) -> Written {
        let Argument { name, type_name, data } = self;
        let data = match data {
            Data::Value(values) => group("Value", &[values]),
            Data::Memory(memory) => group("Memory", &[&**memory]),
            Data::Sampler(flags) => group("Sampler", &[flags]),
        };
        record("Argument", &[("name", name), ("type_name", type_name), ("data", &data)])
    }
}

impl Stored for Memory {
    fn write(&self) -> Written {
        let Memory { image, len, role, fill, expect, tolerance } = self;
        let role = word(match role {
            Role::Input => "Input",
            Role::Output => "Output",
            Role::Scratch => "Scratch",
        });
        let mut fields: Vec<(&str, &dyn Stored)> =
            vec![("len", len), ("role", &role), ("fill", fill), ("expect", expect), ("tolerance", tolerance)];
        fields.extend(image.as_ref().map(|image| ("image", image as &dyn Stored)));
        record("Memory", &fields)
    }
}

impl Stored for Image {
    fn write(&self) -> Written {
        let Image { size, is_normalized } = self;
        record("Image", &[("size", size), ("is_normalized", is_normalized)])
    }
}

impl Stored for FillSpec {
    fn write(&self) -> Written {
        match self {
            FillSpec::Poison => word("Poison"),
            FillSpec::Random => word("Random"),
            FillSpec::Counting => word("Counting"),
            FillSpec::Between(low, high) => group("Between", &[low, high]),
            FillSpec::Constant(value) => group("Constant", &[value]),
            FillSpec::File(name) => group("File", &[name]),
        }
    }
}

impl Stored for Tolerance {
    fn write(&self) -> Written {
        let Tolerance { rtol, atol, covers_integers } = self;
        record("Tolerance", &[("rtol", rtol), ("atol", atol), ("covers_integers", covers_integers)])
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use crate::{LoadOptions, Project};

    #[test]
    fn the_keys_of_a_release_are_still_the_kernels_keys() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/released");
        let read = |path: &Path| Ok((path.into(), std::fs::read(path)?));
        let winners = ktune_db::Contents::read(&folder.join("database-1.sqlite")).unwrap().winners;
        assert_eq!(winners.len(), 3);
        for problem in winners.into_iter().map(|winner| winner.problem) {
            let project = Project::load(&folder.join(&problem.file), LoadOptions::default(), &read).unwrap();
            assert_eq!(project.revision, problem.revision, "{}", problem.file);
        }
    }
}
