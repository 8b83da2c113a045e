//! Constant macros: defaults that `-D` can override, and guards where it must not.

use kport_ir::{ConstantId, Evaluator, ExprKind};
use kport_syntax::literal::{self, Number};
use kport_syntax::preprocess::MacroId;
use kport_syntax::{Diagnostic, Symbol, SymbolSet};

use crate::inventory::Definition;
use crate::opencl::reserved::is_reserved;
use crate::{Context, Printer};

impl Printer<'_> {
    pub(crate) fn macros(&mut self, context: &Context) {
        let module = self.module;
        self.guards(context);
        self.blank_line();
        for (_, id) in self.kept_macros(context) {
            let name = self.name_of(Definition::Constant(id));
            self.comments(&module[id].identity.comments);
            self.line(&format!(
                "#ifndef {name}\n#define {name} {}\n#endif",
                self.macro_body(&module[id].value)
            ));
        }
        self.blank_line();
    }

    /// The user's macros that the output has, in the order of their definition.
    fn kept_macros(&self, context: &Context) -> Vec<(MacroId, ConstantId)> {
        let mut kept: Vec<_> =
            context.macro_constants.iter().map(|(&definition, &id)| (definition, id)).collect();
        kept.retain(|&(_, id)| {
            self.inventory.includes(Definition::Constant(id)) && !self.module[id].identity.builtin
        });
        kept.sort();
        kept
    }

    /// Warnings for the macros that are meant to be set from outside, where `-D` would now miss them.
    pub(crate) fn renamed_macros(&self, context: &Context) -> Vec<Diagnostic> {
        let tested = context.unit.tested_undefined.iter().map(|(name, _)| *name);
        let mut settable: SymbolSet =
            tested.chain(context.defines.iter().map(|(name, _)| name.as_str().into())).collect();
        let warnings = self.kept_macros(context).into_iter().filter_map(|(definition, id)| {
            let (source, name) = (&self.module[id].identity, self.names.of(Definition::Constant(id)));
            let value = context.unit.macros[definition.0 as usize].body.first()?;
            // A later definition of the same name is not the one that `-D` would set.
            (settable.remove(&source.name) && name != source.name).then(|| {
                let message =
                    format!("the name `{}` is taken, so this macro is called `{name}`", source.name);
                *Diagnostic::new(value.span, message)
                    .help(format!("use `{name}` in -D and in the spec when you build the output"))
            })
        });
        warnings.collect()
    }

    fn guards(&mut self, context: &Context) {
        let unit = context.unit;
        let expanded: std::collections::HashSet<_> =
            unit.expansions.iter().map(|expansion| expansion.of).collect();
        let mut guarded = SymbolSet::default();
        for (index, definition) in unit
            .macros
            .iter()
            .enumerate()
            .filter(|(_, definition)| !definition.builtin && definition.parameters.is_none())
        {
            let (id, name) = (MacroId(index as u32), definition.name);
            let constant = context.macro_constants.get(&id).map(|&constant| &self.module[constant]);
            let is_given = context.defines.iter().any(|(given, _)| name == given.as_str());
            let is_baked_in = constant
                .map_or(is_given && (expanded.contains(&id) || definition.body.len() > 1), |constant| {
                    constant.pinned
                });
            if (is_baked_in || unit.consumed_macros.contains(&id))
                && !is_reserved(&name)
                && name.is_ascii()
                && guarded.insert(name)
            {
                let value = match (constant, definition.body.as_slice()) {
                    (Some(constant), _) => Evaluator::new(self.module)
                        .evaluate(&constant.value)
                        .and_then(|datum| datum.as_integer()),
                    (None, [only]) => {
                        if let Some(Number::Integer { value, .. }) = literal::number(&only.text) {
                            Some(value.into())
                        } else {
                            None
                        }
                    }
                    _ => None,
                };
                self.guard(name, value);
            }
        }
        let bodies: Vec<_> = self
            .inventory
            .functions
            .iter()
            .filter(|&&id| !self.module[id].identity.builtin)
            .map(|&id| self.extent(id))
            .collect();
        let ever_defined: SymbolSet = unit.macros.iter().map(|definition| definition.name).collect();
        for (name, at) in &unit.tested_undefined {
            let in_device_code = bodies.iter().any(|body| body.contains(&at.0));
            if in_device_code
                && !name.starts_with('_')
                && !is_reserved(name)
                && !ever_defined.contains(name)
                && guarded.insert(*name)
            {
                self.guard(*name, None);
            }
        }
    }

    fn guard(&mut self, name: Symbol, value: Option<i128>) {
        let command = if self.names.is_cuda() { "cl2cuda" } else { "cuda2cl" };
        self.line(&match value {
            Some(value) => format!("#if defined({name}) && {name} != {value}"),
            None => format!("#ifdef {name}"),
        });
        self.line(&format!(
            "#error \"the translation depends on {name}: pass its value to kport {command} with -D\"\n#endif"
        ));
    }

    /// The tokens from a function's start to its last expression.
    fn extent(&self, id: kport_ir::FunctionId) -> std::ops::RangeInclusive<u32> {
        let (start, mut end) = (self.module[id].identity.at.0, 0);
        kport_ir::walk_exprs(self.module[id].statements(), &mut |expr| {
            if matches!(expr.kind, ExprKind::Local(_) | ExprKind::Integer(..))
                && expr.at != kport_syntax::At::END
            {
                end = end.max(expr.at.0);
            }
        });
        // Closing brackets may follow the last expression.
        start..=end + 4
    }
}
