//! Overloads and specialisations that name something that kport lacks. Passing one over is only right if C++ could not
//! have chosen it.

use crate::expressions::convert::{Cost, Rank};
use crate::expressions::overload::Candidate;
use crate::expressions::value::Operand;
use crate::names::scope::{ScopeKind, Wanted};
use crate::*;

impl Front<'_> {
    /// A candidate whose signature gave `error`, with `void` for each type that is not known.
    pub(crate) fn doubtful_candidate(
        &mut self,
        mut candidate: Candidate,
        error: Box<Diagnostic>,
    ) -> Candidate {
        let declaration = candidate.callable.declaration.clone();
        if candidate.parameters.is_empty() {
            let types = self.parameter_types_or_void(&candidate.callable, candidate.scope, true);
            let unknown =
                |_| (0..declaration.signature.parameters.len()).map(|index| (Type::void(), index)).collect();
            candidate.parameters = types.unwrap_or_else(unknown);
        }
        Candidate { doubt: Some(error), ..candidate }
    }

    /// The least that it could cost to pass `operand` as a `written` that is not known.
    pub(crate) fn least_cost(
        &mut self,
        operand: &Operand,
        written: &ast::Type,
        scope: ScopeId,
    ) -> Option<Cost> {
        let rank = match operand.value() {
            _ if matches!(written, ast::Type::Unread(_)) => Rank::Exact,
            None => Rank::User,
            Some(value) => {
                let (mut outer, mut takes_temporaries) = (written, true);
                if let ast::Type::Reference { to, rvalue } = outer {
                    (outer, takes_temporaries) = (to, *rvalue || matches!(**to, ast::Type::Qualified(..)));
                }
                while let ast::Type::Qualified(inner, _) = outer {
                    outer = inner;
                }
                let is_pointer = matches!(outer, ast::Type::Pointer(_) | ast::Type::Array(..));
                match self.is_unknown_type(written, scope) {
                    _ if is_pointer && value.is_null_literal() => Rank::Conversion,
                    _ if is_pointer && value.ty().scalar().is_some() => return None,
                    true if is_pointer || !takes_temporaries => return None,
                    true if matches!(outer, ast::Type::Fundamental(_)) => {
                        value.ty().scalar().map(|_| Rank::Conversion)?
                    }
                    true => Rank::User,
                    false => Rank::Exact,
                }
            }
        };
        Some(Cost { binding: Some(0), ..Cost::new(rank, 0) })
    }

    /// Whether `written`, which does not resolve, is surely built on a type that no value has, and not on another
    /// name for one that kport knows.
    pub(crate) fn is_unknown_type(&mut self, written: &ast::Type, scope: ScopeId) -> bool {
        let name = match written.innermost() {
            ast::Type::Named(name) | ast::Type::Tagged(name) => name,
            ast::Type::Fundamental(name) => return *name == "long double" || name.contains("128"),
            other => return matches!(other, ast::Type::Function(_)),
        };
        let (last, first) = (name.last(), name.segments[0].name);
        let is_unknown = self.detached(scope, name.at, |front| {
            let found = match front.qualifier_scope(name) {
                Ok(Some(scope)) => front.find_in(scope, last.name, Wanted::Type, At::END),
                Ok(None) => front.find(last.name, Wanted::Type, name.at),
                Err(_)
                    if name.of_type.is_some()
                        || name.segments.iter().rev().skip(1).any(|outer| outer.arguments.is_some()) =>
                {
                    return Ok(false);
                }
                Err(_) => Vec::new(),
            };
            let is_cuda = ["cu", "CU", "nv", "__nv", "__hip", "nccl"]
                .iter()
                .any(|prefix| last.name.starts_with(prefix));
            let is_alias = ["_t", "_v", "type"].iter().any(|suffix| last.name.ends_with(suffix));
            Ok(match front.follow_usings(found, Wanted::Type)?.first() {
                Some(Entity::Alias(alias, scope)) if alias.template.is_none() => {
                    front.is_unknown_type(&alias.ty, *scope)
                }
                Some(other) => matches!(other, Entity::ClassTemplate(_)),
                None => {
                    is_cuda
                        || crate::headers::unsupported(&first).is_some()
                        || !is_alias && (name.is_qualified() || last.arguments.is_some())
                        || matches!(last.name.as_str(), "string" | "ostream" | "istream" | "FILE")
                }
            })
        });
        is_unknown.unwrap_or(false)
    }

    /// Fails if one of the `doubtful` could be better than `best`.
    pub(crate) fn rule_out(
        &mut self,
        doubtful: Vec<Candidate>,
        best: Option<&Candidate>,
        at: At,
    ) -> Result<()> {
        for rival in doubtful {
            // Valid code has one best function, so a rival that is worse for any argument is not it.
            let loses = best.is_some_and(|best| {
                let orders: Vec<_> =
                    rival.costs.iter().zip(&best.costs).map(|(own, other)| own.compare(*other)).collect();
                orders.iter().any(|order| order.is_gt())
                    || orders.iter().all(|order| order.is_eq()) && best.callable.head().is_empty()
            });
            if let Some(error) = rival.doubt.filter(|_| !loses) {
                return Err(error.doubtful().note(at, "C++ may choose that overload here"));
            }
        }
        Ok(())
    }

    /// Whether the class stands for a container of the host's, of which only the size is known.
    pub(crate) fn is_host_only(&self, record: RecordId) -> bool {
        let scope = self.classes[record.index()].scope.as_ref().and_then(|scope| scope.as_ref().ok());
        scope.is_some_and(|&scope| !self.own_entries(scope, symbol("__kp_words")).is_empty())
    }

    /// Whether a name that is not found in `scope` may be there for nvcc.
    pub(crate) fn may_lack(&self, scope: Option<ScopeId>, word: Symbol) -> bool {
        let Some(ScopeKind::Class(record)) = scope.map(|scope| self.scope_data(scope).kind) else {
            return !self.unit.is_opencl;
        };

        let is_left_out = match self.module[record].identity.name.as_str() {
            "array" => word.contains("reverse") || word.ends_with("rbegin") || word.ends_with("rend"),
            other => other == "numeric_limits" || self.is_host_only(record),
        };
        self.module[record].identity.builtin && is_left_out
            || scope.is_some_and(|scope| self.unread_member(scope, word).is_some())
    }

    /// The error of a member of this class or a base that may declare `word`, and could not be read.
    pub(crate) fn unread_member(&self, scope: ScopeId, word: Symbol) -> Option<Box<Diagnostic>> {
        let ScopeKind::Class(record) = self.scope_data(scope).kind else { return None };
        let declares = |member: &ast::Declaration| {
            let ast::Declaration::Unparsed(unparsed) = member else { return None };
            let tokens = unparsed.tokens.tokens(self.unit);
            let mut head = tokens.windows(2).take_while(|pair| !pair[0].is("{") || tokens[0].is("enum"));
            head.any(|pair| pair[0].text == word && matches!(pair[1].text.as_str(), "=" | ";" | "("))
                .then(|| unparsed.error.clone())
        };
        let own = self.classes[record.index()]
            .declaration
            .iter()
            .flat_map(|class| class.members.iter().flatten())
            .find_map(declares);
        own.or_else(|| {
            self.scope_data(scope).imports.iter().find_map(|(_, base)| self.unread_member(*base, word))
        })
    }

    /// The error of a specialisation of the class template `name` that has a condition, and could not be read.
    pub(crate) fn unread_specialization(&self, name: Symbol) -> Option<Box<Diagnostic>> {
        Work::Lowering.spend(self.unparsed.len() / 8, None);
        let specializes = |unparsed: &&Rc<ast::Unparsed>| {
            let tokens = unparsed.tokens.tokens(self.unit);
            let head = &tokens[..tokens.iter().take(400).take_while(|token| !token.is("{")).count()];
            head.windows(3).any(|three| {
                three[1].text == name && three[2].is("<") && (three[0].is("struct") || three[0].is("class"))
            }) && head.iter().any(|token| {
                matches!(
                    token.text.as_str(),
                    "requires" | "enable_if" | "enable_if_t" | "void_t" | "decltype"
                )
            })
        };
        self.unparsed.iter().find(specializes).map(|unparsed| unparsed.error.clone().doubtful())
    }
}
