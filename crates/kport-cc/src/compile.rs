//! One source file to one object.

use std::path::{Path, PathBuf};

use kport_translate::program::{self, Program, Request, Wanted};

use crate::flags::Language;
use crate::host::HostHalf;
use crate::instances::Instance;
use crate::overwrite::{self, Kind};
use crate::tools::{Side, Tools};
use crate::{Error, Result, cannot, forgive, host, instances, layout, module, native, read, separate, write};

pub struct Job<'a> {
    pub source: &'a Path,
    pub language: Language,
    /// With other suffixes, the files between the steps.
    pub stem: PathBuf,
    pub object: PathBuf,
}

pub fn compile(tools: &Tools, job: &Job) -> Result<()> {
    let mut reader = tools.reader(job.source, job.language);
    let dependency_flags = tools.dependency_flags(&job.object);
    if !dependency_flags.is_empty() {
        let rules = tools.flags.rules_file().map_or_else(|| job.object.with_extension("d"), Path::to_owned);
        overwrite::check(&rules, Kind::Rules, tools.flags)?;
    }
    reader.args(dependency_flags);
    let compiled = match job.language {
        Language::Cuda => std::thread::scope(|scope| {
            // The compiler's answers about device code are kept, so they are ready when the translator needs them.
            scope.spawn(|| tools.screen(job.source, Side::Device));
            let preprocessed = job.stem.with_extension("ii");
            // Headers that include each other without guards would get an error for each of 2^200 paths.
            tools.preprocess(job.source, reader.args(["-Wfatal-errors", "-E", "-o"]).arg(&preprocessed))?;
            compile_halves(tools, job, &preprocessed).and_then(|()| native::join_debugged(tools, job))
        }),
        _ => tools.run("compiling", reader.args(["-c", "-o"]).arg(&job.object)),
    };
    tools.explain(job.source, job.language, compiled)
}

fn compile_halves(tools: &Tools, job: &Job, preprocessed: &Path) -> Result<()> {
    let mut half = host::split(&read(preprocessed)?, tools.flags)?;
    write(preprocessed, &half.source)?;
    keep(tools, job, "host.ii", &half.source)?;

    let [assembly, host_object] = ["s", "host.o"].map(|suffix| job.stem.with_extension(suffix));
    let has_device_code =
        !half.kernels.is_empty() || !half.variables.is_empty() || !half.variable_templates.is_empty();
    let compile_host = || {
        let mut compiler = tools.compiler(Language::Cuda);
        compiler.args(tools.flags.layout_flags().into_iter().filter(|_| has_device_code));
        // Device code is appended to the assembly, which link-time optimisation would not be.
        compiler.args([
            "-S",
            "-fno-lto",
            "-Wno-unknown-pragmas",
            "-Wno-unused-parameter",
            "-x",
            "c++-cpp-output",
        ]);
        forgive::compile(tools, compiler.arg(preprocessed).arg("-o").arg(&assembly), preprocessed)?;
        // This object says which instances of templates are launched, and how the host lays its types out.
        match has_device_code {
            true => assemble(tools, &assembly, &host_object).and_then(|()| read(&host_object)),
            false => Ok(Vec::new()),
        }
    };
    if !half.variable_templates.is_empty() {
        let with_index = |keys: &[String]| {
            let function = host::index_function(keys, &half.variables.len().to_string());
            write(preprocessed, [&half.source, function.as_bytes()].concat())
        };
        with_index(&[])?;
        let (keys, instances): (Vec<_>, _) =
            instances::of_variables(&compile_host()?, &half.variable_templates).into_iter().unzip();
        with_index(&keys)?;
        half.variable_instances = instances;
    }
    let mut wanted = instances::plain(&half.kernels);
    let (host_object, mut program) = if half.kernels.iter().any(|kernel| kernel.is_template) {
        let host_object = compile_host()?;
        wanted.extend(instances::of_templates(&host_object, &half.kernels)?);
        (host_object, translate(tools, job, &half, &wanted)?)
    } else {
        std::thread::scope(|scope| {
            let host = scope.spawn(compile_host);
            let program = translate(tools, job, &half, &wanted);
            Ok::<_, Error>((host.join().unwrap_or(Err(Error::Tool("compiling host code")))?, program?))
        })?
    };
    program.left_out.iter().rev().for_each(|&index| _ = wanted.remove(index));
    if has_device_code {
        layout::compare(&host_object, &program.layouts, &wanted)?;
    }
    for warning in program.warnings.iter().filter(|_| !tools.flags.quiet) {
        kport_text::note(format_args!("{warning}\n"));
    }
    module::complete(&mut program.code, &wanted, &half.managed, tools.flags);
    for (suffix, source) in tools.flags.keep_folder.iter().flat_map(|_| module::sources(&program.code)) {
        keep(tools, job, &suffix, source.as_bytes())?;
    }
    let device_code = job.stem.with_extension("device");
    let host = read(&assembly)?;
    match &program.exports {
        Some(exports) => write(&assembly, separate::embed(&host, &program.code, exports, &device_code)?)?,
        None => {
            write(&device_code, module::encode(&program.code))?;
            write(&assembly, [host, module::assembly(&device_code).into_bytes()].concat())?;
        }
    }
    if !has_device_code || tools.flags.wants_debugging() {
        return assemble(tools, &assembly, &job.object);
    }
    let with_debugging = job.stem.with_extension("debug.o");
    assemble(tools, &assembly, &with_debugging)?;
    tools.run("stripping", tools.objcopy().arg("--strip-debug").arg(with_debugging).arg(&job.object))
}

fn assemble(tools: &Tools, assembly: &Path, object: &Path) -> Result<()> {
    tools.run("assembling", tools.bare().arg("-c").arg(assembly).arg("-o").arg(object))
}

fn translate(tools: &Tools, job: &Job, half: &HostHalf, wanted: &[Instance]) -> Result<Program> {
    let exports = tools.flags.relocatable && half.has_device_functions;
    if wanted.is_empty() && half.variables.is_empty() && half.variable_instances.is_empty() && !exports {
        return Ok(Program::default());
    }
    let wanted = Wanted {
        kernels: wanted.iter().map(|instance| instance.request.clone()).collect(),
        variables: half.variables.clone(),
        lambdas: half.lambdas.clone(),
        variable_instances: half.variable_instances.clone(),
        keeps_going: tools.flags.keeps_going,
        relocatable: tools.flags.relocatable,
    };
    let request = Request {
        wanted,
        has_texture_references: half.has_texture_references,
        native: native::compiler(tools)?,
        ..tools.request(Side::Device)
    };
    let source = kport_text::read_source(job.source).map_err(cannot("read", job.source))?;
    let mut program = program::translate(job.source, &source, &request)?;
    for source in &program.native_sources {
        keep(tools, job, &format!("{}.ii", source.name()), source.text.as_bytes())?;
    }
    if let Some(compiler) = request.native.filter(|_| !program.native_sources.is_empty()) {
        native::build(job, &compiler, &program.native_sources, &mut program.code.native)?;
    }
    Ok(program)
}

fn keep(tools: &Tools, job: &Job, suffix: &str, bytes: &[u8]) -> Result<()> {
    let name = Path::new(job.source.file_name().unwrap_or_default()).with_extension(suffix);
    let Some(path) = tools.flags.keep_folder.as_ref().map(|folder| folder.join(name)) else { return Ok(()) };
    overwrite::check(&path, Kind::Kept, tools.flags)?;
    write(&path, [bytes, overwrite::KEPT.as_bytes()].concat())
}
