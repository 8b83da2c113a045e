//! A kernel file with everything that it refers to, read once.

use crate::data::{Layout, npy};
use crate::derived::{self, Derivation, Derive};
use crate::error::{Error, Result};
use crate::guess::{self, Guess, Infer};
use crate::source::include::{Header, Headers};
use crate::source::{self, Dialect, edit};
use crate::spec::{self, Data, FillSpec, Located, Spec};
use crate::template::{self, Template};
use ktune_model::InputRole;
use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

/// Gives a file's canonical path and its bytes.
pub type ReadFile<'a> = &'a dyn Fn(&Path) -> io::Result<(PathBuf, Vec<u8>)>;

#[derive(Clone, Debug, Default)]
pub struct LoadOptions {
    pub include_dirs: Vec<PathBuf>,
    pub defines: Vec<(String, String)>,
    /// Which kernel to guess a spec for, if there is no spec.
    pub kernel: Option<String>,
    /// Without it, a kernel that has no parameters gets none.
    pub derive: Option<Derive>,
    /// Without it, a guess goes by names and declarations alone.
    pub infer: Option<Infer>,
    /// Whether derived compiler flags may change rounding.
    pub changes_rounding: bool,
    /// Each [`crate::variant::Buffer::page_offset`] that is known, by the argument's name.
    pub page_offsets: HashMap<String, usize>,
    /// The types of the captured buffers that hold floats, by name. Their spec calls them integers, to compare their bits.
    pub captured_reals: HashMap<String, Layout>,
}

/// A file that results depend on.
pub struct Input {
    pub role: InputRole,
    pub path: PathBuf,
    pub hash: String,
}

pub struct Project {
    pub spec: Spec,
    /// See [`ktune_model::Problem::file`]. It starts as the file's name.
    pub file: String,
    /// Set if the kernel came without a spec.
    pub guess: Option<Guess>,
    pub inputs: Vec<Input>,
    pub warnings: Vec<String>,
    pub options: LoadOptions,
    pub(crate) code: Code,
    pub(crate) derivation: Option<Derivation>,
    pub(crate) reference_code: Option<Code>,
    pub(crate) headers: Headers,
    /// Each `.npy` file's canonical path and number of values, by its name in the spec.
    pub(crate) arrays: HashMap<String, (PathBuf, usize)>,
    /// See [`ktune_model::Problem::revision`].
    pub(crate) revision: String,
}

pub(crate) struct Code {
    pub path: PathBuf,
    pub dialect: Dialect,
    /// With blank lines in the spec's place.
    pub text: String,
    pub template: Option<Template>,
}

impl Project {
    pub fn load(path: &Path, options: LoadOptions, read: ReadFile) -> Result<Self> {
        let mut loader = Loader::new(read, &options);
        let (code, embedded) = loader.code(path, InputRole::Kernel)?;
        let (spec_path, text) = loader.spec_text(path, embedded)?;
        // TOML forbids a form feed.
        let text = text.map(|text| text.replace('\u{c}', " "));
        let guess = text.is_none().then(|| guess::spec(&code, &loader.headers, &options)).transpose()?;
        if text.is_some() && options.kernel.is_some() {
            let error =
                Error::new(format!("--kernel is for files without a spec, and {} has one", path.display()));
            return Err(error.help("name the kernel at the top of the spec: kernel = \"NAME\""));
        }
        let name = if text.is_some() { spec_path.display().to_string() } else { "the guessed spec".into() };
        let mut spec = spec::parse(
            &name,
            text.as_ref().or(guess.as_ref().map(|guess| &guess.text)).map_or("", String::as_str),
        )?;
        let directory = path.parent().unwrap_or(Path::new(""));
        let reference_file = spec.reference.as_ref().and_then(|reference| reference.file.as_ref());
        let reference_code = reference_file.map(|file| {
            let loaded = loader.code(&directory.join(&file.value), InputRole::Include);
            loaded.map(|(code, _)| code).map_err(|error| file.place.error(error.to_string()))
        });
        let reference_code = reference_code.transpose()?;
        let arrays = loader.arrays(&spec, directory)?;
        let Loader { headers, inputs, mut warnings, .. } = loader;
        warnings.extend(crate::lint::warnings(&spec, &code, &headers, &options));
        let revision = crate::revision::of(&code, &spec, &inputs, &options);
        let derivation = derived::extend(
            &mut spec,
            &code,
            &options,
            guess.as_ref().is_none_or(|guess| guess.knows_lengths),
            &mut warnings,
        )?;
        Ok(Self {
            spec,
            file: path.file_name().unwrap_or_default().to_string_lossy().into(),
            guess,
            inputs,
            warnings,
            options,
            code,
            derivation,
            reference_code,
            headers,
            arrays,
            revision,
        })
    }

    /// Those of the kernel that `options` names, whatever its spec says.
    pub fn parameters(path: &Path, options: &LoadOptions, read: ReadFile) -> Result<Vec<crate::Parameter>> {
        let mut loader = Loader::new(read, options);
        let (code, _) = loader.code(path, InputRole::Kernel)?;
        Ok(guess::kernel(&code, &loader.headers, options)?.0.parameters)
    }

    pub fn path(&self) -> &Path {
        &self.code.path
    }

    /// Whether ktune gave the kernel its parameters.
    pub fn is_derived(&self) -> bool {
        self.derivation.is_some()
    }

    /// Whether the derived parameters leave Intel's CPU driver nothing to vary.
    pub fn rounds_by_width(&self) -> bool {
        self.spec.constraints.iter().any(|rule| rule.text == derived::choices::SAME_WIDTH_RULE)
    }

    pub fn dialect(&self) -> Dialect {
        self.code.dialect
    }

    /// `blur.toml` for `blur.cl` or `blur.cl.j2`.
    pub fn spec_path(kernel: &Path) -> PathBuf {
        let [usual, ..] = kport_text::spec_paths(kernel);
        usual
    }
}

struct Loader<'a> {
    read: ReadFile<'a>,
    options: &'a LoadOptions,
    headers: Headers,
    inputs: Vec<Input>,
    warnings: Vec<String>,
}

impl<'a> Loader<'a> {
    fn new(read: ReadFile<'a>, options: &'a LoadOptions) -> Self {
        Self {
            read,
            options,
            headers: Headers::new(&options.include_dirs),
            inputs: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// `None` if there is no such file.
    fn bytes(&mut self, path: &Path, role: InputRole) -> Result<Option<(PathBuf, Vec<u8>)>> {
        use io::ErrorKind::{IsADirectory, NotADirectory, NotFound};
        let (path, bytes) = match (self.read)(path) {
            Ok(file) => file,
            Err(error) if matches!(error.kind(), NotFound | NotADirectory | IsADirectory) => return Ok(None),
            Err(error) => return Err(Error::new(format!("cannot read {}: {error}", path.display()))),
        };
        if self.inputs.iter().all(|input| input.path != path) {
            self.inputs.push(Input { role, path: path.clone(), hash: role.hash(&bytes) });
        }
        Ok(Some((path, bytes)))
    }

    fn text(&mut self, path: &Path, role: InputRole) -> Result<Option<Header>> {
        let Some((path, bytes)) = self.bytes(path, role)? else { return Ok(None) };
        let text = kport_text::decode(&bytes);
        // Specs and templates have comments of their own kinds, so only wide characters are refused there.
        let is_c = role != InputRole::Spec && path.extension().is_none_or(|suffix| suffix != "j2");
        let unreadable = if is_c { source::lex::first_unreadable(&text) } else { text.find('\0') };
        if let Some(offset) = unreadable {
            let place = crate::error::Place::at_offset(&path.display().to_string(), &text, offset);
            return Err(place.error("this text is not UTF-8").help(kport_text::SAVE_AS_UTF8));
        }
        Ok(Some(Header { path, text }))
    }

    /// Also returns the spec in the file, if it has one.
    fn code(&mut self, path: &Path, role: InputRole) -> Result<(Code, Option<String>)> {
        let name = path.display().to_string();
        let file = self.text(path, role)?.ok_or_else(|| Error::new(format!("there is no file {name}")))?;
        let (dialect, is_template) = source::classify(path).ok_or_else(|| {
            Error::new(format!("cannot tell the language of {name}"))
                .help("name it *.cl, *.cu, *.cl.j2 or *.cu.j2")
        })?;
        let (spec, text) =
            edit::split_spec(&file.text).map_or((None, file.text), |(spec, code)| (Some(spec), code));
        let imports = if is_template { self.imports(path, &text)? } else { Vec::new() };
        let mut headers = std::mem::take(&mut self.headers);
        for text in imports.iter().map(|(_, text)| text).chain([&text]) {
            headers.scan(path, text, &mut |path| self.text(path, InputRole::Include))?;
        }
        self.headers = headers;
        let template = is_template.then(|| Template::new(&name, &text, &imports)).transpose()?;
        if is_template {
            self.warnings.extend(template::brace_warnings(&name, &text));
        }
        Ok((Code { path: path.into(), dialect, text, template }, spec))
    }

    fn imports(&mut self, path: &Path, text: &str) -> Result<Vec<(String, String)>> {
        let directories =
            path.parent().into_iter().chain(self.options.include_dirs.iter().map(PathBuf::as_path));
        let mut pending: Vec<String> = template::imported_names(text).map(String::from).collect();
        let mut imports: Vec<(String, String)> = Vec::new();
        while let Some(name) = pending.pop() {
            for directory in directories.clone() {
                if imports.iter().all(|(known, _)| *known != name)
                    && let Some(file) = self.text(&directory.join(&name), InputRole::Include)?
                {
                    pending.extend(template::imported_names(&file.text).map(String::from));
                    imports.push((name.clone(), file.text));
                }
            }
        }
        Ok(imports)
    }

    fn spec_text(&mut self, path: &Path, embedded: Option<String>) -> Result<(PathBuf, Option<String>)> {
        let mut names = kport_text::spec_paths(path);
        let found = names.iter().position(|name| (self.read)(name).is_ok());
        let beside = std::mem::take(&mut names[found.unwrap_or(0)]);
        if embedded.is_none() {
            let text = self.text(&beside, InputRole::Spec)?.map(|file| file.text);
            return Ok((beside, text));
        }
        if found.is_some() {
            self.warnings.push(format!(
                "{} is ignored: {} has a spec of its own",
                beside.display(),
                path.display()
            ));
        }
        Ok((path.into(), embedded))
    }

    fn arrays(&mut self, spec: &Spec, directory: &Path) -> Result<HashMap<String, (PathBuf, usize)>> {
        let mut arrays = HashMap::new();
        for argument in &spec.arguments {
            let Data::Memory(memory) = &argument.data else { continue };
            let fill = if let FillSpec::File(name) = &memory.fill { Some(name) } else { None };
            for Located { value: name, place } in fill.into_iter().chain(&memory.expect) {
                let path = directory.join(name);
                let file = self.bytes(&path, InputRole::Data)?;
                let (path, bytes) =
                    file.ok_or_else(|| place.error(format!("there is no file {}", path.display())))?;
                let array = npy::Array::new(&bytes)
                    .map_err(|why| place.error(format!("cannot use {name}: {why}")))?;
                arrays.insert(name.clone(), (path, array.count()));
            }
        }
        Ok(arrays)
    }
}
