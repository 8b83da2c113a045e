//! OpenCL C: where it differs from the C++ that the rest of the front end lowers.
//!
//! Built-in functions become calls that carry their OpenCL name and their CUDA spelling.

mod builtin;
mod call;
mod conversion;
mod expression;
mod image;
mod initialize;
mod printf;
mod statements;
mod swizzle;
mod table;
mod variable;
mod vector;

use kport_ir::{ExprKind, Field, Kernel, Kind, Scalar};
use kport_syntax::opencl::{IMAGES, WIDTHS};
use kport_syntax::parse::Parsed;

pub use call::unsupported;
pub use kport_ir::opencl::{Entry, SAMPLER, image_name};

use super::*;
use crate::expressions::value::Value;
use kport_ir::vector::{Lanewise, Shape};

const WARP_SIZE: u32 = 32;

#[derive(Default)]
pub struct State {
    /// For each frame, the statement expressions that run before the statement in hand.
    pub hoisted: HashMap<u32, Vec<kport_ir::Stmt>>,
    vectors: HashMap<Shape, RecordId>,
    /// By name, spelling and types, the result's first.
    builtins: HashMap<(String, String, Vec<Type>), FunctionId>,
    lanewise: HashMap<FunctionId, Lanewise>,
    /// Some code asks for no fusing. Not fusing is always allowed, so it holds everywhere.
    forbids_fusing: bool,
    colour_selectors: HashMap<Symbol, At>,
}

pub struct Program {
    pub module: Module,
    pub kernels: Vec<Entry>,
    pub lanewise: HashMap<FunctionId, Lanewise>,
    pub failures: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
    pub macro_constants: HashMap<MacroId, ConstantId>,
    /// By function, the first selector such as `.rgb`, which the IR does not tell from `.xyz`.
    pub colour_selectors: HashMap<Symbol, At>,
}

/// A private `volatile float` is how code asks for a value to be rounded, and nvcc fuses across one.
fn forbids_fusing(unit: &Unit) -> bool {
    let is_rounding = |tokens: &[kport_syntax::Token]| {
        let words = [0, 1, 3].map(|index| tokens[index].text.as_str());
        // Every file has the prelude's `atomic_float` and `atomic_double`.
        !tokens[2].text.as_str().starts_with("atomic_")
            && matches!(
                words,
                ["volatile", "float" | "double", "=" | ";" | ","]
                    | ["float" | "double", "volatile", "=" | ";" | ","]
            )
    };
    unit.opencl_pragmas.iter().any(|(words, _)| words.iter().eq(["FP_CONTRACT", "OFF"].iter()))
        || unit.tokens.windows(4).any(is_rounding)
}

/// Lowers the kernels named in `only`, or all of them if it is empty.
pub fn lower(unit: &Unit, parsed: &Parsed, only: &[String]) -> Result<Program> {
    let mut front = Front::new(unit);
    front.declare_opencl_types();
    front.opencl.forbids_fusing = forbids_fusing(unit);
    parsed.declarations.iter().try_for_each(|declaration| front.declare(declaration))?;
    let (mut kernels, mut failures) = (Vec::new(), Vec::new());
    for unparsed in front.unparsed.clone() {
        // OpenCL has no host code that may be passed over.
        failures.push((*unparsed.error).clone());
    }
    for function in front.functions.clone().iter().filter(|function| function.has_body()) {
        let name = function.declaration.name.last().name;
        let source_name = unit.original_names.get(&name).unwrap_or(&name).to_string();
        if only.is_empty() || only.contains(&source_name) {
            match front.opencl_kernel(function, source_name) {
                Ok(kernel) => kernels.extend(kernel),
                Err(error) => failures.push(*error),
            }
        }
    }
    Ok(Program {
        module: front.module,
        kernels,
        lanewise: front.opencl.lanewise,
        failures,
        warnings: front.warnings,
        macro_constants: front.macro_constants,
        colour_selectors: front.opencl.colour_selectors,
    })
}

impl Front<'_> {
    fn declare_opencl_types(&mut self) {
        let root = ScopeId::ROOT;
        for (lane, width) in table::lanes("Zfdh").flat_map(|lane| WIDTHS.map(|width| (lane, width))) {
            let shape = Shape { lane, width };
            let fields = (0..width).map(|index| Field::new(symbol(shape.lane_name(index)), lane.into()));
            let record = self.builtin_record(&shape.opencl_name(), fields.collect(), shape.size());
            self.module[record].spelling = Some(symbol(shape.opencl_name()));
            self.opencl.vectors.insert(shape, record);
        }
        for name in IMAGES {
            // Two handles, four sizes and the format, as in images.cuh.
            self.builtin_record(
                name,
                vec![Field::new(symbol("(parts)"), Type::from(Scalar::Int).array(10))],
                8,
            );
        }
        let sampler = Kind::Enum(self.enums.len() as u32, Scalar::Int);
        debug_assert_eq!(sampler, SAMPLER);
        self.enums.push(constant::Enum { name: symbol("sampler_t"), scope: root, scoped: false });
        self.bind(root, symbol("sampler_t"), At(0), Entity::Type(sampler.into()));
        self.bind(root, symbol("half"), At(0), Entity::Type(Scalar::Half.into()));
        let nan = Expr::new(ExprKind::Float(f64::NAN, None), Scalar::Float, At(0));
        self.bind(root, symbol("__kport_nan"), At(0), Entity::Value(Value::prvalue(nan)));
    }

    fn builtin_record(&mut self, name: &str, fields: Vec<Field>, alignment: u64) -> RecordId {
        let id = self.closure_class(name, At(0), fields);
        let mut record = kport_ir::Record { alignment: Some(alignment), ..self.module[id].clone() };
        self.module.lay_out(&mut record);
        self.module[id] = record;
        self.bind(ScopeId::ROOT, symbol(name), At(0), Entity::Type(id.into()));
        id
    }

    /// `None` if the function is no kernel. Its prototypes count too.
    fn opencl_kernel(&mut self, function: &Callable, source_name: String) -> Result<Option<Entry>> {
        let (name, at) = (function.declaration.name.last().name, function.declaration.name.at);
        let declarations =
            scope::functions_among(&self.find_in(ScopeId::ROOT, name, scope::Wanted::Anything, At::END));
        let attributes = || declarations.iter().map(|declared| &declared.declaration.attributes);
        if !attributes().any(|attributes| attributes.kernel) {
            return Ok(None);
        }
        if let Some(second) = declarations.iter().filter(|declared| declared.has_body()).nth(1) {
            return refuse(
                second.declaration.name.at,
                format!("the kernel `{name}` is defined twice"),
                "rename one",
            );
        }
        let candidate = self.plain_candidate(function)?;
        let Some(id) = self.instance(&candidate, at)?.id else { return Ok(None) };
        if !self.module[id].result.is_void() {
            return refuse(at, "a kernel must return `void`", "write the result to a buffer");
        }
        let written =
            attributes().map(|attributes| &attributes.work_group_size).find(|sizes| !sizes.is_empty());
        let group_size = self.detached(ScopeId::ROOT, at, |front| {
            written.into_iter().flatten().map(|size| front.symbolic_integer(size)).collect::<Result<Vec<_>>>()
        })?;
        let sub_group_size = match attributes().find_map(|attributes| attributes.sub_group_size.as_ref()) {
            Some(written) => {
                match self.detached(ScopeId::ROOT, at, |front| front.integer_constant(written))? {
                    size @ (1 | 2 | 4 | 8 | 16 | 32) => size as u32,
                    size => {
                        return refuse(
                            written.at,
                            format!("a warp cannot hold a sub-group of {size}"),
                            "use 8, 16 or 32",
                        );
                    }
                }
            }
            None => WARP_SIZE,
        };
        let max_threads = group_size.iter().map(|(size, _)| *size as u64).reduce(u64::saturating_mul);
        self.module[id].kernel =
            Some(Kernel { source_name, c_linkage: true, max_threads, ..Kernel::default() });
        Ok(Some(Entry { id, at, group_size, sub_group_size }))
    }

    fn shape(&self, ty: &Type) -> Option<Shape> {
        Shape::of(&self.module, ty)
    }

    fn vector(&self, ty: &Type) -> Option<Shape> {
        Shape::of_vector(&self.module, ty)
    }

    fn type_of(&self, shape: Shape) -> Type {
        self.opencl.vectors.get(&shape).map_or(shape.lane.into(), |&record| record.into())
    }
}

/// What every OpenCL C file can use without an include.
pub const PRELUDE: &str = include_str!("../../headers/opencl/prelude.h");

pub fn is_builtin(name: &str) -> bool {
    table::find(name).is_some()
}
