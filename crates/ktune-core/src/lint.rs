//! Warns of parameters and macros that have no effect, which is what a misspelt one looks like.

use crate::project::{Code, LoadOptions};
use crate::source::{include::Headers, lex};
use crate::spec::Spec;
use std::collections::HashSet;

pub fn warnings(spec: &Spec, code: &Code, headers: &Headers, options: &LoadOptions) -> Vec<String> {
    let values = spec.params.iter().flat_map(|param| &param.values).filter_map(|value| value.as_str());
    let macros = options.defines.iter().map(|(_, value)| value.as_str());
    // The debug form has the text of every expression.
    let rest = format!("{:?}", (&spec.steps, &spec.arguments, &spec.opencl_options, &spec.cuda_options));
    let texts: Vec<&str> = headers.texts().chain([&*code.text, &rest]).chain(values).chain(macros).collect();
    let words: HashSet<&str> = texts.iter().flat_map(|text| text.split(|c| !lex::is_word(c))).collect();
    let may_paste_names = texts.iter().any(|text| text.contains("##"));
    let is_used = |name: &str| {
        may_paste_names
            || words.contains(name)
            || code.template.as_ref().is_some_and(|template| template.reads(name))
    };
    let names = || spec.params.iter().filter(|param| !param.is_qualifier).map(|param| param.name.as_str());
    let unused = names().filter(|name| !is_used(name)).map(|name| {
        format!("nothing uses the parameter `{name}`, so its values cannot differ; is it misspelt?")
    });
    let shadowed =
        names().filter(|name| options.defines.iter().any(|(given, _)| given == name)).map(|name| {
            format!("-D {name} is ignored, since `{name}` is a parameter; edit its values in the spec")
        });
    unused.chain(shadowed).collect()
}
