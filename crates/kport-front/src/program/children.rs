//! Launches in device code, which `children.h` records for the runtime.

use std::hash::{DefaultHasher, Hash, Hasher};

use kport_ir::Scalar;

use super::*;
use crate::expressions::value::Value;
use crate::names::scope::{Wanted as WantedName, functions_among};

impl Front<'_> {
    pub(crate) fn launch_child(&mut self, launch: &ast::Launch, at: At) -> Result<Value> {
        if !self.program.relocatable {
            return refuse(
                at,
                "a launch in device code (dynamic parallelism) needs relocatable code",
                "add -rdc=true",
            );
        }
        let named = self.value(&launch.kernel)?;
        let overloads =
            named.ty().record().and_then(|record| self.classes[record.index()].stands_for.clone());
        let Some((overloads, configuration)) = overloads.zip(launch.configuration.as_ref()) else {
            return refuse(
                at,
                "device code cannot make this launch",
                "name the kernel, and put its sizes in variables",
            );
        };
        let (configuration, operands) = (self.operands(configuration)?, self.operands(&launch.arguments)?);
        let configure = functions_among(&self.find_in(
            ScopeId::ROOT,
            "__kp_configure".into(),
            WantedName::Anything,
            At::END,
        ));
        let configuration = self.call_overloads(&Overloads::of(configure), None, configuration, at)?;
        let chosen = self
            .choose(&overloads, None, &operands, true, at)?
            .ok_or_else(|| self.no_match(&overloads, &operands, at))?;
        if !chosen.callable.declaration.attributes.kernel || operands.len() != chosen.parameters.len() {
            return refuse(
                at,
                "device code cannot make this launch",
                "name a kernel, and pass all its arguments",
            );
        }
        let chosen = self.definition(&chosen)?;
        if !chosen.callable.has_body() {
            return refuse(
                at,
                "device code can launch only the kernels of its own file",
                "include the file that defines it",
            );
        }
        // It stays unique when files are linked.
        let mut hasher = DefaultHasher::new();
        let file = &self.unit.sources.file(self.unit.tokens[at.index()].span.file).path;
        (file, self.unit.tokens.len(), chosen.callable.declaration.start.0, self.qualified_name(&chosen))
            .hash(&mut hasher);
        let mut arguments = vec![Expr::integer(hasher.finish(), Scalar::ULong, at), configuration.expr];
        for (operand, (ty, _)) in operands.into_iter().zip(&chosen.parameters) {
            arguments.push(self.convert(operand, &ty.unqualified())?);
        }
        if self.program.children.iter().all(|(number, _)| *number != hasher.finish()) {
            self.program.children.push((hasher.finish(), chosen));
        }
        self.call_builtin("__kp_launch_child", arguments, at)
    }

    /// Adds the kernels that device code launches, and those that they launch.
    pub(super) fn add_children(&mut self, kernels: &mut Vec<FunctionId>) -> Result<()> {
        let mut next = 0;
        while let Some((number, child)) = self.program.children.get(next).cloned() {
            let id = self.kernel(&child)?;
            self.module[id].kernel.iter_mut().for_each(|kernel| kernel.child_number = Some(number));
            if !kernels.contains(&id) {
                kernels.push(id);
            }
            next += 1;
        }
        Ok(())
    }
}
