//! Resolves names, instantiates templates and lowers C++ to the IR.
//!
//! Everything is lazy: a declaration is only looked at when a kernel needs it, so host code costs nothing and
//! need not be understood.
//!
//! Internal to kport: nothing here is a stable API.

mod classes;
pub mod crossing;
mod expressions;
mod function;
pub mod headers;
mod kernel;
mod launch;
mod names;
pub mod opencl;
pub mod program;
mod statements;
mod table;
mod templates;
mod variable;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use kport_ir::{ConstantId, Expr, FunctionId, Identity, Module, RecordId, Type};
use kport_syntax::budget::Work;
use kport_syntax::preprocess::{MacroId, Unit};
use kport_syntax::{At, Diagnostic, Result, Symbol, SymbolMap, ast};

pub use kernel::{Lowered, lower};

use classes::*;
use expressions::*;
use names::*;
use statements::*;
use templates::*;

use class::Class;
use function::{Frame, Instance, InstanceKey};
use overload::{Callable, Overloads};
use scope::{Entity, Scope, ScopeId};
use template::{Argument, ClassTemplate};

const MAX_DEPTH: usize = 900;
const MAX_INSTANCES: usize = 50_000;

/// A declaration, the scope that it was declared in, and its template arguments.
type DeclarationKey = (At, ScopeId, Vec<Argument>);

struct Front<'a> {
    unit: &'a Unit,
    /// Device code follows the host in whether `char` is signed, as under nvcc.
    plain_char: kport_ir::Scalar,
    module: Module,
    scopes: Vec<Scope>,
    scope: ScopeId,
    frame: Frame,
    /// The C++ side of each of the module's records.
    classes: Vec<Class>,
    class_templates: Vec<ClassTemplate>,
    /// What aliases, enums and variables resolved to; `None` while that is in progress.
    resolved: HashMap<DeclarationKey, Option<Result<Entity>>>,
    enums: Vec<constant::Enum>,
    member_pointers: Vec<member_pointer::MemberPointer>,
    /// The underlying type that GCC gives an enum with none written and no negative value, though it promotes as signed.
    unsigned_enums: HashMap<u32, kport_ir::Scalar>,
    instances: HashMap<InstanceKey, Result<Instance>>,
    /// Functions that were called while their own body was being built.
    recursive: HashSet<FunctionId>,
    launches: launch::Launches,
    parameter_types: HashMap<(At, ScopeId), Vec<(Type, usize)>>,
    /// Functions defined outside their class or namespace, and explicit specialisations, by name.
    detached_definitions: SymbolMap<Vec<Callable>>,
    /// The same for the member classes of templates, and for variables.
    detached_classes: SymbolMap<Vec<(Rc<ast::Class>, ScopeId)>>,
    detached_variables: SymbolMap<Vec<(Rc<ast::Variable>, ScopeId)>>,
    /// Every function outside a class template, in source order.
    functions: Vec<Callable>,
    instantiations: Vec<Callable>,
    unparsed: Vec<Rc<ast::Unparsed>>,
    /// The empty class that stands for each set of overloads used as a value.
    function_objects: HashMap<(At, ScopeId, Option<Vec<Argument>>), RecordId>,
    macro_constants: HashMap<MacroId, ConstantId>,
    host_names: std::cell::OnceCell<SymbolMap<Vec<At>>>,
    in_place: in_place::Plan,
    opencl: opencl::State,
    program: program::State,
    warnings: Vec<Diagnostic>,
    /// The template whose arguments are being tried, where ill-formed code only rules a choice out.
    substituting: Option<Symbol>,
    /// Templates are being compared on made-up arguments, which satisfy no constraint.
    is_ordering: bool,
    /// What stands there for each name that depends on such arguments, as `typename T::Scalar` does.
    dependent_names: SymbolMap<RecordId>,
    depth: usize,
    frames: u32,
}

impl<'a> Front<'a> {
    fn new(unit: &'a Unit) -> Self {
        Front {
            unit,
            plain_char: if unit.is_char_unsigned() {
                kport_ir::Scalar::UnsignedPlainChar
            } else {
                kport_ir::Scalar::Char
            },
            module: Module::default(),
            scopes: vec![Scope::root()],
            scope: ScopeId::ROOT,
            frame: Frame::new(0),
            classes: Vec::new(),
            class_templates: Vec::new(),
            resolved: HashMap::new(),
            enums: Vec::new(),
            member_pointers: Vec::new(),
            is_ordering: false,
            dependent_names: SymbolMap::default(),
            detached_classes: SymbolMap::default(),
            detached_variables: SymbolMap::default(),
            unsigned_enums: HashMap::new(),
            instances: HashMap::new(),
            recursive: HashSet::new(),
            launches: launch::Launches::default(),
            parameter_types: HashMap::new(),
            detached_definitions: SymbolMap::default(),
            functions: Vec::new(),
            instantiations: Vec::new(),
            unparsed: Vec::new(),
            function_objects: HashMap::new(),
            macro_constants: HashMap::new(),
            host_names: std::cell::OnceCell::new(),
            in_place: in_place::Plan::default(),
            opencl: opencl::State::default(),
            program: program::State::default(),
            warnings: Vec::new(),
            substituting: None,
            depth: 0,
            frames: 0,
        }
    }

    fn in_scope<T>(&mut self, scope: ScopeId, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scope, scope);
        let result = work(self);
        self.scope = outer;
        result
    }

    /// Works on another declaration, apart from the function in hand.
    fn detached<T>(
        &mut self,
        scope: ScopeId,
        at: At,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if self.depth >= MAX_DEPTH || self.module.functions.len() + self.classes.len() > MAX_INSTANCES {
            let message = format!(
                "templates and calls nest deeper than {MAX_DEPTH}, or make over {MAX_INSTANCES} instances"
            );
            return Err(Diagnostic::refusal(at, message, "check that the recursion has a case that ends it"));
        }
        self.frames += 1;
        let outer = std::mem::replace(&mut self.frame, Frame::new(self.frames));
        self.depth += 1;
        let result = self.in_scope(scope, work);
        self.depth -= 1;
        self.frame = outer;
        result
    }

    fn while_substituting<T>(&mut self, template: Option<Symbol>, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.substituting, template);
        let result = work(self);
        self.substituting = outer;
        result
    }

    /// As `detached`, for a definition, whose errors are no failed substitution of whatever needs it.
    fn defining<T>(
        &mut self,
        scope: ScopeId,
        at: At,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let outer = std::mem::take(&mut self.is_ordering);
        let result = self.while_substituting(None, |front| front.detached(scope, at, work));
        self.is_ordering = outer;
        result
    }

    /// Resolves a declaration once.
    fn once(
        &mut self,
        key: DeclarationKey,
        work: impl FnOnce(&mut Self) -> Result<Entity>,
    ) -> Result<Entity> {
        match self.resolved.get(&key) {
            Some(Some(result)) => return result.clone(),
            Some(None) => return Err(Diagnostic::new(key.0, "this declaration depends on itself")),
            None => self.resolved.insert(key.clone(), None),
        };
        let outer = std::mem::take(&mut self.is_ordering);
        let result = self.detached(key.1, key.0, work);
        self.is_ordering = outer;
        self.resolved.insert(key, Some(result.clone()));
        result
    }

    /// Looks at an operand for its type alone, as `decltype` and `sizeof` do.
    fn unevaluated<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.frame.unevaluated, true);
        let marks = (self.frame.temporaries.len(), self.frame.doomed.len());
        let result = work(self);
        self.frame.unevaluated = outer;
        self.frame.temporaries.truncate(marks.0);
        self.frame.doomed.truncate(marks.1);
        result
    }

    /// Names a definition that starts at `start`, with the comments above it.
    fn identity(&self, name: &str, start: At) -> Identity {
        let file = self.unit.tokens[start.index()].span.file;
        let above = self
            .unit
            .comments_before(start, start)
            .iter()
            .filter(|comment| !comment.trailing && comment.span.file == file);
        Identity {
            name: name.into(),
            suffixes: Vec::new(),
            comments: above.map(|comment| comment.text).collect(),
            builtin: self.unit.is_builtin(start),
            at: start,
        }
    }

    /// As `identity`, with the comment after the `;` too.
    fn identity_of_statement(&self, name: &str, start: At) -> Identity {
        let mut identity = self.identity(name, start);
        if let Some(length) = self.unit.tokens[start.index()..].iter().position(|token| token.is(";")) {
            let after = At(start.0 + length as u32 + 1);
            let trailing =
                self.unit.comments_before(after, after).iter().take_while(|comment| comment.trailing);
            identity.comments.extend(trailing.map(|comment| comment.text));
        }
        identity
    }

    fn warn(&mut self, warning: Diagnostic) {
        if !self
            .warnings
            .iter()
            .any(|known| known.origin == warning.origin && known.message == warning.message)
        {
            self.warnings.push(warning);
        }
    }
}

/// Ill-formed code as `None`, as overload resolution wants it; kport's own limits stay errors.
fn viable<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if !error.fatal => Ok(None),
        other => other.map(Some),
    }
}

/// As `viable`, where `None` decides something, and so must not come from a name that kport lacks.
fn well_formed<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.doubtful => Err(error),
        other => viable(other),
    }
}

fn fail<T>(at: At, message: impl Into<String>) -> Result<T> {
    Err(Diagnostic::new(at, message))
}

fn refuse<T>(at: At, message: impl Into<String>, help: impl Into<String>) -> Result<T> {
    Err(Diagnostic::refusal(at, message, help))
}

fn sequence(steps: Vec<Expr>, last: Expr) -> Expr {
    match steps.into_iter().reduce(Expr::then) {
        Some(first) => first.then(last),
        None => last,
    }
}

fn symbol(text: impl AsRef<str>) -> Symbol {
    text.as_ref().into()
}
