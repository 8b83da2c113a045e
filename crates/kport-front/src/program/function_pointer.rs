//! A pointer to a function is that function's number. Each signature is an enum of them.

use kport_ir::{ExprKind, Kind, Scalar};

use super::*;
use crate::expressions::overload::same_parameters;
use crate::expressions::value::{Operand, Value};

pub struct Signature {
    result: Type,
    parameters: Vec<(Type, usize)>,
    function: Type,
    pointer: Type,
    /// Each function whose address was taken: its number, and for a lambda its empty object.
    targets: Vec<(Expr, FunctionId, Option<Type>)>,
    dispatcher: Option<FunctionId>,
}

impl Front<'_> {
    pub(crate) fn function_type(&mut self, written: &ast::Signature, at: At) -> Result<Type> {
        let result = self.resolve_type(&written.result, at)?;
        let mut parameters = Vec::new();
        for (index, parameter) in written.parameters.iter().enumerate() {
            let one = |front: &mut Self| {
                front
                    .resolve_type(&parameter.ty, parameter.at)
                    .map(|ty| (if ty.is_reference() { ty } else { ty.decayed() }, index))
            };
            match parameter.pack {
                Some(pattern) => parameters.extend(self.expand(pattern, one)?),
                None => parameters.push(one(self)?),
            }
        }
        let index = self.signature(result, parameters);
        Ok(self.program.signatures[index].function.clone())
    }

    fn signature(&mut self, result: Type, parameters: Vec<(Type, usize)>) -> usize {
        let is_it =
            |known: &Signature| known.result == result && same_parameters(&known.parameters, &parameters);
        self.program.signatures.iter().position(is_it).unwrap_or_else(|| {
            let list = parameters.iter().map(|(ty, _)| self.describe(ty)).collect::<Vec<_>>().join(", ");
            let [function, pointer] = ["", " (*)"].map(|star| {
                let name = symbol(format!("{}{star}({list})", self.describe(&result)));
                self.enums.push(constant::Enum { name, scope: ScopeId::ROOT, scoped: false });
                Type::from(Kind::Enum(self.enums.len() as u32 - 1, Scalar::ULong))
            });
            self.program.signatures.push(Signature {
                result,
                parameters,
                function,
                pointer,
                targets: Vec::new(),
                dispatcher: None,
            });
            self.program.signatures.len() - 1
        })
    }

    fn signature_of(&self, ty: &Type) -> Option<usize> {
        self.program
            .signatures
            .iter()
            .position(|known| known.pointer.kind == ty.kind || known.function.kind == ty.kind)
    }

    pub(crate) fn is_function_pointer(&self, ty: &Type) -> bool {
        self.signature_of(ty).is_some()
    }

    /// The result and the parameters, if `ty` is a function's type.
    pub(crate) fn parts_of_function(&self, ty: &Type) -> Option<(Type, Vec<Type>)> {
        let known = self.program.signatures.iter().find(|known| known.function.kind == ty.kind)?;
        Some((
            known.result.clone(),
            known.parameters.iter().map(|(ty, _)| ty.kind_and_qualifiers()).collect(),
        ))
    }

    pub(crate) fn function_behind(&self, pointer: &Type) -> Option<Type> {
        let known = self.program.signatures.iter().find(|known| known.pointer.kind == pointer.kind)?;
        Some(known.function.clone())
    }

    /// The pointer to `ty`, if that is a function's type.
    pub(crate) fn pointer_to_function(&self, ty: &Type) -> Option<Type> {
        self.program
            .signatures
            .iter()
            .find(|known| known.function.kind == ty.kind)
            .map(|known| known.pointer.clone())
    }

    /// The functions that a name or a lambda without captures can stand for.
    fn functions_of(&mut self, value: &Value) -> Option<Overloads> {
        let record = value.ty().record()?;
        let class = &self.classes[record.index()];
        if let Some(overloads) = &class.stands_for {
            return Some((**overloads).clone());
        }
        let is_lambda = class.declaration.is_none()
            && class.instance.is_none()
            && class.scope.is_some()
            && class.captures.is_empty();
        is_lambda.then(|| self.methods(record, "operator()", value.expr.at).ok().map(Overloads::of))?
    }

    fn function_with_signature(&mut self, value: &Value, index: usize) -> Option<Candidate> {
        let (overloads, wanted) =
            (self.functions_of(value)?, self.program.signatures[index].parameters.clone());
        let stand_in = |(ty, _): &(Type, usize)| {
            Operand::from(Value::of_declared_type(Expr::new(ExprKind::Null, ty.stored(), value.expr.at), ty))
        };
        let operands: Vec<_> = wanted.iter().map(stand_in).collect();
        let mut found: Vec<_> = overloads
            .callables
            .iter()
            .filter_map(|callable| {
                self.candidate(callable, overloads.arguments.as_deref(), &operands).ok()?
            })
            .collect();
        found.retain(|candidate| same_parameters(&candidate.parameters, &wanted));
        found.into_iter().min_by_key(|candidate| {
            let callable = &candidate.callable;
            (
                !callable.runs_on_device(),
                !callable.head().is_empty(),
                self.unit.is_builtin(callable.declaration.start),
            )
        })
    }

    pub(crate) fn converts_to_function_pointer(&mut self, value: &Value, to: &Type) -> bool {
        self.signature_of(to).is_some_and(|index| {
            value.is_null_literal()
                || self.signature_of(value.ty()) == Some(index)
                || self.function_with_signature(value, index).is_some()
        })
    }

    /// `converts_to_function_pointer` must hold.
    pub(crate) fn function_pointer(&mut self, value: Value, to: &Type) -> Result<Expr> {
        let (at, to) = (value.expr.at, to.unqualified());
        let Some((index, chosen)) = self
            .signature_of(&to)
            .and_then(|index| Some((index, self.function_with_signature(&value, index)?)))
        else {
            return Ok(if value.is_null_literal() {
                Expr::zero(&to, at)
            } else {
                Expr { ty: to, ..value.expr }
            });
        };
        let instance = self.detached(self.scope, at, |front| front.instance(&chosen, at))?;
        let object = self.receiver_of(&chosen.callable).map(Type::from);
        if instance.result != self.program.signatures[index].result
            || object.as_ref().is_some_and(|class| class.kind != value.ty().kind)
        {
            return fail(at, format!("this function is no `{}`", self.describe(&to)));
        }
        let owner =
            self.enclosing(chosen.callable.scope).find_map(|scope| match self.scope_data(scope).kind {
                ScopeKind::Class(class) => Some(self.describe(&class.into())),
                _ => None,
            });
        let description = format!(
            "{}::{} {}",
            owner.unwrap_or_default(),
            self.display_name(&chosen),
            instance.id.map_or(0, |id| id.0)
        );
        let number = self.target_number(&description, chosen.callable.declaration.name.at);
        let targets = &mut self.program.signatures[index].targets;
        if let Some(id) = instance.id.filter(|id| targets.iter().all(|(_, known, _)| known != id)) {
            targets.push((number.clone(), id, object));
        }
        Ok(Expr { ty: to, at, ..number })
    }

    /// The type of a pointer to the one function that `value` names.
    pub(crate) fn natural_function_pointer(&mut self, value: &Value) -> Option<Type> {
        let overloads = self.functions_of(value).filter(|_| self.program.is_whole)?;
        let chosen = overloads
            .callables
            .iter()
            .find_map(|callable| self.candidate(callable, overloads.arguments.as_deref(), &[]).ok()?)?;
        let result = self.unevaluated(|front| front.instance(&chosen, value.expr.at)).ok()?.result;
        let index = self.signature(result, chosen.parameters);
        Some(self.program.signatures[index].pointer.clone())
    }

    /// Lets a function pointer be compared with a function's name or with null.
    pub(crate) fn like_function_pointer(&mut self, value: Value, other: &Type) -> Result<Value> {
        match self.converts_to_function_pointer(&value, other) {
            true => self.function_pointer(value, other).map(Value::prvalue),
            false => Ok(value),
        }
    }

    pub(crate) fn call_through_pointer(
        &mut self,
        pointer: Value,
        operands: Vec<Operand>,
        at: At,
    ) -> Result<Value> {
        if !self.program.is_whole && self.is_function_pointer(pointer.ty()) {
            return types::function_pointer(at);
        }
        let Some(index) = self.signature_of(pointer.ty()) else {
            return fail(at, format!("`{}` cannot be called", self.describe(pointer.ty())));
        };
        let signature = &self.program.signatures[index];
        let (result, types) = (
            signature.result.clone(),
            signature.parameters.iter().map(|(ty, _)| ty.clone()).collect::<Vec<_>>(),
        );
        if operands.len() != types.len() {
            return fail(at, format!("`{}` takes {} arguments", self.describe(pointer.ty()), types.len()));
        }
        types
            .iter()
            .chain(Some(&result).filter(|ty| !ty.is_void()))
            .try_for_each(|ty| self.require_complete(&ty.stored(), at))?;
        let mut arguments = vec![pointer.expr];
        for (operand, ty) in operands.into_iter().zip(&types) {
            arguments.push(self.convert(operand, ty)?);
        }
        let dispatcher = self.program.signatures[index].dispatcher.unwrap_or_else(|| {
            self.new_dispatcher(
                "pointer",
                std::iter::once(Scalar::ULong.into()).chain(types).collect(),
                &result,
                at,
            )
        });
        self.program.signatures[index].dispatcher = Some(dispatcher);
        Ok(Value::of_declared_type(self.call_of(dispatcher, arguments, at), &result))
    }

    pub(super) fn finish_function_pointers(&mut self) -> Result<()> {
        for signature in std::mem::take(&mut self.program.signatures) {
            let Some(dispatcher) = signature.dispatcher else { continue };
            let (given, at) = (self.arguments_of(dispatcher), self.module[dispatcher].identity.at);
            let cases = signature.targets.into_iter().map(|(number, target, object)| {
                // A lambda without captures never looks at its object.
                let object = object.map(|_| Expr::zero(&self.module[target].locals[0].ty, at));
                (
                    number,
                    self.call_of(target, object.into_iter().chain(given[1..].iter().cloned()).collect(), at),
                )
            });
            self.define_dispatcher(dispatcher, given[0].clone(), cases.collect())?;
        }
        Ok(())
    }
}
