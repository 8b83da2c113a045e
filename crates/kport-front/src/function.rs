//! Builds one IR function for each C++ function and each instance of a template.

use kport_ir::{ExprKind, Function, Intrinsic, Local, LocalId, Stmt};

use crate::classes::lifetime::{Cleanups, Region};
use crate::expressions::overload::Candidate;
use crate::names::scope::ScopeKind;
use crate::templates::deduce::is_deduced;
use crate::*;

/// The function whose body is being lowered.
pub struct Frame {
    pub id: u32,
    pub name: Symbol,
    /// Under `-rdc`, the function and the number of its static variables so far, which name those for other files.
    pub linked: Option<(Candidate, usize)>,
    pub locals: Vec<Local>,
    pub parameter_count: usize,
    /// The values of the local variables that are constants.
    pub constants: HashMap<LocalId, Expr>,
    /// The temporaries of the statement in hand, and those of them that have destructors.
    pub temporaries: Vec<LocalId>,
    pub doomed: Vec<(Expr, Vec<Expr>)>,
    /// Each says whether one of those was made.
    pub flags: Vec<LocalId>,
    pub cleanups: Vec<Cleanups>,
    /// Above zero inside an operand that is not always evaluated.
    pub conditional: u32,
    pub unevaluated: bool,
    /// Inside `noexcept(…)`, whether a call has been met that may throw.
    pub may_throw: Option<bool>,
    /// Host code, which is only searched for launches.
    pub on_host: bool,
    pub in_template: bool,
    /// A `__host__ __device__` function, which may name host functions so long as it never calls them.
    pub is_for_host_too: bool,
    /// `*this`, and the lambda's own object.
    pub this: Option<Expr>,
    pub closure: Option<Expr>,
    pub is_constructor: bool,
    /// `None` until a `return` has shown what `written_result` deduces to.
    pub result: Option<Type>,
    pub written_result: ast::Type,
}

impl Frame {
    pub fn new(id: u32) -> Self {
        Frame {
            id,
            name: Symbol::default(),
            linked: None,
            locals: Vec::new(),
            parameter_count: 0,
            constants: HashMap::new(),
            temporaries: Vec::new(),
            doomed: Vec::new(),
            flags: Vec::new(),
            cleanups: Vec::new(),
            conditional: 0,
            unevaluated: false,
            may_throw: None,
            on_host: false,
            in_template: true,
            is_for_host_too: false,
            this: None,
            closure: None,
            is_constructor: false,
            result: None,
            written_result: ast::Type::Auto,
        }
    }
}

#[derive(Clone)]
pub struct Instance {
    /// `None` in an unevaluated operand, which needs no body.
    pub id: Option<FunctionId>,
    pub result: Type,
}

/// The definition, the scope that declares it, and its template arguments.
pub type InstanceKey = DeclarationKey;

impl Front<'_> {
    pub(crate) fn instance(&mut self, chosen: &Candidate, at: At) -> Result<Instance> {
        let written = &chosen.callable.declaration.signature.result;
        if self.frame.unevaluated && !is_deduced(written) {
            return Ok(Instance { id: None, result: self.written_result_type(chosen)? });
        }
        let definition = self.definition(chosen)?;
        let key = (definition.callable.declaration.name.at, chosen.callable.scope, chosen.arguments.clone());
        if let Some(known) = self.instances.get(&key) {
            let known = known.clone()?;
            self.recursive.extend(
                known.id.filter(|&id| self.module[id].body.is_none() && self.module[id].spelling.is_none()),
            );
            return Ok(known);
        }
        let declaration = &definition.callable.declaration;
        if !chosen.callable.runs_on_device() && !definition.callable.runs_on_device() {
            let error = Diagnostic::new(
                at,
                format!(
                    "`{}` is a host function, which device code cannot call",
                    if definition.callable.is_named(ast::CONSTRUCTOR) {
                        self.display_name(chosen)
                    } else {
                        declaration.name.to_string()
                    }
                ),
            );
            return Err(error.help("declare it `__device__` or `__host__ __device__`"));
        }
        if !definition.callable.has_body() && declaration.attributes.spelling.is_none() {
            if let Some(imported) = self.import_function(chosen)? {
                return self.instances.entry(key).or_insert(Ok(imported)).clone();
            }
            let unread = self.unparsed.iter().find(|unparsed| {
                unparsed
                    .tokens
                    .tokens(self.unit)
                    .iter()
                    .take(60)
                    .any(|token| token.text == declaration.name.last().name)
            });
            let missing = || {
                Diagnostic::new(at, format!("`{}` is declared but not defined", declaration.name)).help(
                    if self.program.is_whole {
                        "include the file that defines it, or compile both with -rdc=true"
                    } else {
                        "include the file that defines it"
                    },
                )
            };
            return Err(unread
                .filter(|unparsed| unparsed.has_device_code)
                .map_or_else(missing, |unparsed| unparsed.error.clone()));
        }
        let built = self
            .defining(definition.scope, at, |front| front.build(&definition, chosen, &key))
            .map_err(Diagnostic::doubtful);
        self.instances.insert(key, built.clone());
        built
    }

    /// The result type, which must not hold `auto`.
    pub(crate) fn written_result_type(&mut self, candidate: &Candidate) -> Result<Type> {
        let declaration = &candidate.callable.declaration;
        if let Some(class) =
            self.receiver_of(&candidate.callable).filter(|_| candidate.callable.is_named(ast::CONSTRUCTOR))
        {
            return Ok(class.into());
        }
        let resolve =
            |front: &mut Self| front.resolve_type(&declaration.signature.result, declaration.name.at);
        match declaration.signature.result.innermost() {
            ast::Type::Fundamental(_) => self.detached(candidate.scope, declaration.name.at, resolve),
            _ => self.in_signature(candidate, resolve),
        }
    }

    /// Works on a part of the declaration that follows the parameters, and so may name them and `this`.
    pub(crate) fn in_signature<T>(
        &mut self,
        candidate: &Candidate,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let declaration = &candidate.callable.declaration;
        self.detached(candidate.scope, declaration.name.at, |front| {
            front.frame.unevaluated = true;
            front.scope = front.new_scope(ScopeKind::Block, front.scope);
            let class = front
                .receiver_of(&candidate.callable)
                .map(|class| Type::from(class).qualified(declaration.signature.qualifiers));
            front.frame.this = class.map(|class| Expr::new(ExprKind::Null, class, declaration.name.at));
            front.declare_parameters(candidate);
            work(front)
        })
    }

    /// The built-in headers' small classes are passed to their `const` methods by value, which reads better.
    /// Those in `cuda::` are not, since an atomic must stay where it is.
    pub(crate) fn receiver_type(&self, callable: &Callable, class: RecordId) -> Type {
        let qualifiers = callable.declaration.signature.qualifiers;
        let is_of_cuda = |scope| matches!(self.scope_data(scope).kind, ScopeKind::Namespace(name) if name.ends_with("cuda"));
        if qualifiers.is_const
            && !self.enclosing(callable.scope).any(is_of_cuda)
            && self.unit.is_builtin(callable.declaration.start)
            && callable.declaration.attributes.role.is_none()
            && !matches!(
                callable.declaration.signature.result,
                ast::Type::Pointer(_) | ast::Type::Reference { .. }
            )
        {
            return class.into();
        }
        Type::from(class).qualified(qualifiers).pointer()
    }

    fn build(&mut self, definition: &Candidate, declared: &Candidate, key: &InstanceKey) -> Result<Instance> {
        let declaration = definition.callable.declaration.clone();
        let at = declaration.name.at;
        self.frame.name = declaration.name.last().name;
        self.frame.linked = self.is_relocatable().then(|| (declared.clone(), 0));
        let in_template =
            self.enclosing(self.scope).any(|scope| self.scope_data(scope).kind == ScopeKind::Template);
        self.frame.in_template = in_template;
        self.frame.is_for_host_too = declaration.attributes.host
            || declaration.attributes.is_constexpr && !declaration.attributes.device;
        self.frame.written_result = declaration.signature.result.clone();
        self.frame.is_constructor = definition.callable.is_named(ast::CONSTRUCTOR);
        self.frame.result = (!is_deduced(&declaration.signature.result))
            .then(|| self.written_result_type(definition))
            .transpose()?;
        let class = self.receiver_of(&declared.callable);
        let passed = definition
            .parameters
            .iter()
            .map(|(ty, _)| ty.stored())
            .chain(class.map(Type::from))
            .chain(self.frame.result.as_ref().map(Type::stored));
        passed
            .filter(|ty| !ty.is_void())
            .collect::<Vec<_>>()
            .iter()
            .try_for_each(|ty| self.require_complete(ty, at))?;

        let result = self.frame.result.clone();
        let mut function = Function::new(
            self.function_identity(definition),
            result.as_ref().map_or_else(Type::void, Type::stored),
        );
        function.spelling = declaration.attributes.spelling;
        function.intrinsic = declaration.attributes.role.and_then(|role| intrinsic(&role));
        function.force_inline = declaration.attributes.force_inline;
        let id = self.module.add_function(function);
        let unknown = || {
            Diagnostic::new(at, "this function calls itself before its result type is known")
                .help("write the type out")
        };
        self.instances
            .insert(key.clone(), result.map(|result| Instance { id: Some(id), result }).ok_or_else(unknown));

        let body = self.region(Region::Block, |front, out| {
            if let Some(class) = class.filter(|_| !front.frame.is_constructor) {
                front.declare_receiver(&declared.callable, class, at)?;
            }
            let parameters = front.declare_parameters(definition);
            front.module[id].parameter_comments = front.parameter_comments(&declaration, &parameters);
            front.frame.parameter_count = front.frame.locals.len();
            front.module[id].parameter_count = front.frame.parameter_count;
            // A kernel's arguments are the host's to destroy.
            let mut owned = parameters.into_iter().rev().filter(|_| !declaration.attributes.kernel);
            owned.try_for_each(|parameter| front.destroy_at_scope_end(parameter))?;
            front.body(&declaration, class, out)
        })?;
        let result = self.frame.result.clone().unwrap_or_else(Type::void);
        let function = &mut self.module[id];
        (function.result, function.locals) =
            (result.stored().unqualified(), std::mem::take(&mut self.frame.locals));
        function.body = function.spelling.is_none().then_some(body);
        Ok(Instance { id: Some(id), result })
    }

    fn declare_receiver(&mut self, callable: &Callable, class: RecordId, at: At) -> Result<()> {
        let (_, receiver) = self.new_local(symbol("self"), &self.receiver_type(callable, class), at);
        let object = if receiver.ty.record().is_some() { receiver } else { receiver.dereferenced() };
        if self.classes[class.index()].declaration.is_some() {
            self.frame.this = Some(object);
        } else {
            self.frame.this = self.captured_this(&object);
            self.frame.closure = Some(object);
        }
        Ok(())
    }

    /// Gives the variables that hold the parameters.
    pub(crate) fn declare_parameters(&mut self, candidate: &Candidate) -> Vec<Expr> {
        let mut variables = Vec::new();
        for (index, written) in candidate.callable.declaration.signature.parameters.iter().enumerate() {
            let name = written.name.unwrap_or_else(|| symbol("unused"));
            let mut elements = Vec::new();
            for (ty, _) in candidate.parameters.iter().filter(|(_, from)| *from == index) {
                let (_, variable) = self.new_local(name, ty, written.at);
                elements.push(self.local_entity(variable.clone(), ty, None));
                variables.push(variable);
            }
            let entity = if written.pack.is_some() {
                Some(Entity::Pack(elements.into(), None))
            } else {
                elements.pop()
            };
            if let Some((name, entity)) = written.name.zip(entity) {
                self.bind(self.scope, name, At(0), entity);
            }
        }
        variables
    }

    fn parameter_comments(&self, declaration: &ast::Function, parameters: &[Expr]) -> Vec<(LocalId, Symbol)> {
        let ast::Definition::Body(body) = &declaration.definition else { return Vec::new() };
        let comments = self.unit.comments_before(At(declaration.name.at.0 + 1), body.tokens.start);
        let placed = comments.iter().filter_map(|comment| {
            // A comment on a line of its own describes the next parameter.
            let mut ahead = parameters.iter().filter(|parameter| parameter.at >= comment.before);
            let behind = parameters.iter().rfind(|parameter| parameter.at < comment.before);
            let owner = if comment.trailing { behind.or(ahead.next()) } else { ahead.next().or(behind) };
            if let ExprKind::Local(id) = owner?.kind { Some((id, comment.text)) } else { None }
        });
        placed.collect()
    }

    fn body(
        &mut self,
        declaration: &ast::Function,
        class: Option<RecordId>,
        out: &mut Vec<Stmt>,
    ) -> Result<()> {
        let ast::Definition::Body(lazy) = &declaration.definition else { return Ok(()) };
        let body = lazy.parse(self.unit)?;
        let Some(class) = class.filter(|_| self.frame.is_constructor) else {
            return self.statements(&body.statements, out);
        };
        let (id, object) = self.new_local(symbol("self"), &class.into(), declaration.name.at);
        self.frame.this = Some(object.clone());
        out.push(Stmt::Declare(id, None));
        self.member_initializers(class, &body.member_initializers, &object, out)?;
        self.statements(&body.statements, out)?;
        out.extend(self.unwinding(|_| false, None));
        out.push(Stmt::Return(Some(object)));
        Ok(())
    }

    pub(crate) fn display_name(&self, candidate: &Candidate) -> String {
        let name = candidate.callable.declaration.name.last().name;
        let class = self.receiver_of(&candidate.callable).filter(|_| name.starts_with('('));
        let arguments = if candidate.arguments.is_empty() {
            String::new()
        } else {
            self.describe_arguments(&candidate.arguments)
        };
        class.map_or_else(|| format!("{name}{arguments}"), |class| self.describe(&class.into()))
    }

    fn function_identity(&self, definition: &Candidate) -> Identity {
        let (callable, declaration) = (&definition.callable, &definition.callable.declaration);
        let word = identifier_for(&declaration.name.last().name);
        let mut suffixes = self.argument_suffixes(&definition.arguments);
        if suffixes.is_empty()
            && (self.own_entries(callable.scope, declaration.name.last().name).len() > 1
                || word.starts_with("operator"))
        {
            suffixes =
                definition.parameters.iter().take(3).map(|(ty, _)| symbol(self.type_suffix(ty))).collect();
        }
        let name = match self.scope_data(callable.scope).kind {
            ScopeKind::Class(class) if callable.is_named(ast::CONVERSION) => {
                let target = self.frame.result.as_ref().map(|ty| self.type_suffix(ty)).unwrap_or_default();
                format!("{}_to_{target}", self.type_suffix(&class.into()))
            }
            ScopeKind::Class(class) => {
                format!("{}_{}", self.type_suffix(&class.into()), word.trim_start_matches("operator_"))
            }
            _ => word,
        };
        Identity { suffixes, ..self.identity(&name, declaration.start) }
    }
}

/// The words of `__role(…)` in the built-in headers.
fn intrinsic(role: &str) -> Option<Intrinsic> {
    use kport_ir::{Atomic, IntegerFunction, Query, Reduction, Shuffle, WarpOperation};
    Some(match role {
        "thread_index" => Intrinsic::Launch(Query::ThreadIndex),
        "block_index" => Intrinsic::Launch(Query::BlockIndex),
        "block_size" => Intrinsic::Launch(Query::BlockSize),
        "grid_size" => Intrinsic::Launch(Query::GridSize),
        "barrier" => Intrinsic::Barrier,
        "block_exchange" => Intrinsic::BlockExchange,
        "warp_exchange" => Intrinsic::WarpExchange,
        "lane" => Intrinsic::Warp(WarpOperation::Lane),
        "warp_sync" => Intrinsic::Warp(WarpOperation::Sync),
        "active_mask" => Intrinsic::Warp(WarpOperation::ActiveMask),
        "ballot" => Intrinsic::Warp(WarpOperation::Ballot),
        "match" => Intrinsic::Warp(WarpOperation::Match),
        "shuffle_index" => Intrinsic::Warp(WarpOperation::Shuffle(Shuffle::Index)),
        "shuffle_up" => Intrinsic::Warp(WarpOperation::Shuffle(Shuffle::Up)),
        "shuffle_down" => Intrinsic::Warp(WarpOperation::Shuffle(Shuffle::Down)),
        "shuffle_xor" => Intrinsic::Warp(WarpOperation::Shuffle(Shuffle::Xor)),
        "reduce_add" => Intrinsic::Warp(WarpOperation::Reduce(Reduction::Add)),
        "reduce_min" => Intrinsic::Warp(WarpOperation::Reduce(Reduction::Min)),
        "reduce_max" => Intrinsic::Warp(WarpOperation::Reduce(Reduction::Max)),
        "reduce_umin" => Intrinsic::Warp(WarpOperation::Reduce(Reduction::UnsignedMin)),
        "reduce_umax" => Intrinsic::Warp(WarpOperation::Reduce(Reduction::UnsignedMax)),
        "reduce_and" => Intrinsic::Warp(WarpOperation::Reduce(Reduction::And)),
        "reduce_or" => Intrinsic::Warp(WarpOperation::Reduce(Reduction::Or)),
        "reduce_xor" => Intrinsic::Warp(WarpOperation::Reduce(Reduction::Xor)),
        "arrived" => Intrinsic::Arrived,
        "atomic" => Intrinsic::Atomic(Atomic::Other),
        "swap" => Intrinsic::Atomic(Atomic::Swap),
        "emulated_swap" => Intrinsic::EmulatedSwap,
        "copy" => Intrinsic::Copy,
        "min" => Intrinsic::Integer(IntegerFunction::Min),
        "max" => Intrinsic::Integer(IntegerFunction::Max),
        "abs" => Intrinsic::Integer(IntegerFunction::Abs),
        "pop_count" => Intrinsic::Integer(IntegerFunction::PopCount),
        "leading_zeros" => Intrinsic::Integer(IntegerFunction::LeadingZeros),
        "effect" => Intrinsic::Effect,
        "printf" => Intrinsic::Printf,
        _ => return None,
    })
}

#[rustfmt::skip]
fn identifier_for(name: &str) -> String {
    const OPERATORS: [(&str, &str); 27] = [
        ("+", "add"), ("-", "sub"), ("*", "mul"), ("/", "div"), ("%", "rem"), ("<<", "shl"), (">>", "shr"), ("&", "bitand"),
        ("|", "bitor"), ("^", "xor"), ("<", "lt"), (">", "gt"), ("<=", "le"), (">=", "ge"), ("==", "eq"), ("!=", "ne"),
        ("&&", "and"), ("||", "or"), ("!", "not"), ("~", "complement"), ("++", "increment"), ("--", "decrement"),
        ("=", "assign"), ("()", "call"), ("[]", "index"), ("->", "arrow"), (",", "comma"),
    ];
    let word = |spelling: &str| OPERATORS.iter().find(|(known, _)| *known == spelling).map(|(_, word)| *word);
    match (name, name.strip_prefix("operator")) {
        (ast::CONSTRUCTOR, _) => "new".into(),
        (ast::DESTRUCTOR, _) => "destroy".into(),
        (_, Some(spelling)) => match (word(spelling), spelling.strip_suffix('=').and_then(word)) {
            (Some(word), _) => format!("operator_{word}"),
            (_, Some(word)) => format!("operator_{word}_assign"),
            _ => name.into(),
        },
        _ => name.into(),
    }
}
