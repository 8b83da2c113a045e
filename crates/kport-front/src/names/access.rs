//! `private` and `protected`. Valid code obeys them, so they only matter where a substitution may fail.

use crate::names::scope::{ScopeKind, Wanted};
use crate::*;
use ast::Access;

impl Front<'_> {
    /// Fails if the member `word` cannot be named through `scope`.
    pub(crate) fn check_member_access(&mut self, scope: ScopeId, word: Symbol, at: At) -> Result<()> {
        let (ScopeKind::Class(record), Some(_)) = (self.scope_data(scope).kind, self.substituting) else {
            return Ok(());
        };
        for class in self.self_and_bases(record) {
            let Ok(own) = self.class_scope(class, at) else { continue };
            let declared =
                self.own_entries(own, word).iter().map(|(declared, _)| self.access_at(class, *declared));
            if let Some(access) = declared.min() {
                self.check_base_access(record, class, at)?;
                return self.require_access(class, access, at);
            }
        }
        Ok(())
    }

    /// Fails if this overload cannot be called on an `object` of that class.
    pub(crate) fn check_call_access(
        &mut self,
        callable: &Callable,
        object: Option<RecordId>,
        at: At,
    ) -> Result<()> {
        let (ScopeKind::Class(class), Some(_)) = (self.scope_data(callable.scope).kind, self.substituting)
        else {
            return Ok(());
        };
        // A `using` gives a member the access of its own place, which its look-up has checked.
        for derived in object.map(|object| self.self_and_bases(object)).unwrap_or_default() {
            let scope = self.class_scope(derived, at)?;
            if self
                .own_entries(scope, callable.declaration.name.last().name)
                .iter()
                .any(|(_, entity)| matches!(entity, Entity::Using(..)))
            {
                return Ok(());
            }
        }
        if callable.declaration.attributes.is_friend {
            return Ok(());
        }
        self.require_access(class, self.access_at(class, callable.declaration.start), at)
    }

    /// Fails if `from`, or what it points to, converts to a base that is not public.
    pub(crate) fn check_conversion_access(&mut self, from: &Type, to: &Type, at: At) -> Result<()> {
        let class = |ty: &Type| ty.pointee().unwrap_or(ty).record();
        class(from).zip(class(to)).map_or(Ok(()), |(derived, base)| self.check_base_access(derived, base, at))
    }

    fn check_base_access(&mut self, derived: RecordId, base: RecordId, at: At) -> Result<()> {
        let mut holder = derived;
        for step in self.substituting.and_then(|_| self.path_to_base(derived, base)).unwrap_or_default() {
            self.require_access(holder, step.access, at)?;
            holder = step.record;
        }
        Ok(())
    }

    pub(crate) fn access_at(&self, class: RecordId, at: At) -> Access {
        self.classes[class.index()].declaration.as_ref().map_or(Access::Public, |class| class.access_at(at))
    }

    fn require_access(&mut self, class: RecordId, access: Access, at: At) -> Result<()> {
        if access == Access::Public {
            return Ok(());
        }
        let as_class = |scope| {
            if let ScopeKind::Class(record) = self.scope_data(scope).kind { Some(record) } else { None }
        };
        let users: Vec<_> = self.enclosing(self.scope).filter_map(as_class).collect();
        let is_member = users.iter().any(|&user| {
            user == class || access == Access::Protected && self.path_to_base(user, class).is_some()
        });
        if is_member || self.has_friend_among(class, &users, at)? {
            return Ok(());
        }
        fail(at, format!("this part of `{}` is not public", self.describe(&class.into())))
    }

    fn has_friend_among(&mut self, class: RecordId, users: &[RecordId], at: At) -> Result<bool> {
        let (scope, declaration) =
            (self.class_scope(class, at)?, self.classes[class.index()].declaration.clone());
        Ok(declaration.iter().flat_map(|class| &class.friends).any(|&word| {
            let named =
                self.defining(scope, at, |front| front.resolve(&ast::Name::plain(word, at), Wanted::Type));
            let is_it = |&user: &RecordId| {
                self.module[user].identity.name == word
                    || matches!(&named, Ok(Entity::Type(ty)) if ty.record() == Some(user))
            };
            self.substituting == Some(word) || users.iter().any(is_it)
        }))
    }
}
