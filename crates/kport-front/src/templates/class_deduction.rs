//! Class template argument deduction, as in `Pair both(1, 2.0)`.

use crate::expressions::value::Operand;
use crate::names::scope::{Wanted, functions_among};
use crate::templates::deduce::Deduction;
use crate::templates::template::{flatten, head_of};
use crate::*;

impl Front<'_> {
    /// The template, if `written` names one without its arguments.
    pub(crate) fn placeholder_template(&mut self, written: &ast::Type) -> Option<usize> {
        match written {
            ast::Type::Qualified(inner, _) => self.placeholder_template(inner),
            ast::Type::Named(name) if name.last().arguments.is_none() && !self.unit.is_opencl => {
                if let Entity::ClassTemplate(template) = self.unresolved(name, Wanted::Type)? {
                    Some(template)
                } else {
                    None
                }
            }
            _ => None,
        }
    }

    /// The type that `written` has with this initializer.
    pub(crate) fn initialized_type(
        &mut self,
        written: &ast::Type,
        init: &initialize::Init,
        at: At,
    ) -> Result<Type> {
        let Some(template) = self.placeholder_template(written) else {
            return self.resolve_type(written, at);
        };
        let ty = match init {
            initialize::Init::Default => self.deduce_class(template, &[], at),
            initialize::Init::Direct(all) | initialize::Init::Copy(Operand::List(all, _)) => {
                self.deduce_class(template, all, at)
            }
            initialize::Init::Copy(only) => self.deduce_class(template, std::slice::from_ref(only), at),
        }?;
        Ok(if let ast::Type::Qualified(_, qualifiers) = written { ty.qualified(*qualifiers) } else { ty })
    }

    /// A copy keeps its type. Otherwise a guide decides, then the constructors, and last an aggregate's members.
    pub(crate) fn deduce_class(&mut self, template: usize, operands: &[Operand], at: At) -> Result<Type> {
        if let [Operand::Value(only)] = operands
            && self.as_class_template(&Entity::Type(only.ty().clone())) == Some(template)
        {
            return Ok(only.ty().unqualified());
        }
        let ClassTemplate { scope, declarations, .. } = &self.class_templates[template];
        let (home, primary) =
            (*scope, declarations.iter().max_by_key(|class| class.members.is_some()).cloned());
        let primary = primary.ok_or_else(|| Diagnostic::new(at, "this template is only ever specialised"))?;
        let guides = self.find_in(home, ast::guide_name(primary.name.last().name), Wanted::Anything, At::END);
        if let Some(guide) =
            self.choose(&Overloads::of(functions_among(&guides)), None, operands, true, at)?
        {
            return self.written_result_type(&guide);
        }

        let (head, mut found) = (head_of(&primary), Vec::new());
        let (mut signatures, mut fields) = (Vec::new(), Vec::new());
        for member in primary.members.iter().flatten() {
            match member {
                ast::Declaration::Function(method) if method.name.last().name == ast::CONSTRUCTOR => {
                    let own = method.templates.last().map_or(&[][..], |own| own);
                    signatures.push(([head, own].concat(), (*method.signature).clone()));
                }
                ast::Declaration::Variable(field) if !field.attributes.is_static => {
                    fields.push(ast::Parameter::of_type(field.ty.clone(), field.start))
                }
                _ => {}
            }
        }
        if signatures.is_empty() {
            signatures.push((
                head.to_vec(),
                ast::Signature { parameters: fields, ..ast::Signature::giving(ast::Type::Auto) },
            ));
        }
        for (whole_head, signature) in signatures {
            let mut deduction = Deduction::new(&whole_head, home);
            let has_pack = signature.parameters.iter().any(|parameter| parameter.pack.is_some());
            let is_short =
                signature.parameters.get(operands.len()).is_some_and(|next| next.default.is_none());
            if (operands.len() > signature.parameters.len() || is_short) && !has_pack
                || !self.deduce_from_call(&signature, operands, &mut deduction)
            {
                continue;
            }
            // The class's own parameters make no forwarding reference.
            let given = deduction.found.into_iter().take(head.len()).collect::<Vec<_>>();
            let is_reference =
                |argument: &Argument| matches!(argument, Argument::Type(ty) if ty.is_reference());
            let Some((_, arguments)) = viable(self.bind_arguments(head, home, given, at))? else { continue };
            if !arguments.iter().any(is_reference) {
                // The signature that names more than bare parameters is the more special.
                let is_bare = |parameter: &&ast::Parameter| {
                    let mut ty = &parameter.ty;
                    while let ast::Type::Reference { to: inner, .. } | ast::Type::Qualified(inner, _) = ty {
                        ty = inner;
                    }
                    matches!(ty, ast::Type::Named(name) if name.as_plain().is_some())
                };
                let bare = signature.parameters.iter().filter(is_bare).count();
                found.push((bare, self.class_instance(template, flatten(&arguments), at)?));
            }
        }
        found.sort();
        found.dedup();
        match found[..] {
            [(_, only)] => Ok(only.into()),
            [(first, best), (second, _), ..] if first < second => Ok(best.into()),
            _ => refuse(
                at,
                format!("the arguments of `{}` cannot be deduced here", primary.name),
                "write them out",
            ),
        }
    }
}
