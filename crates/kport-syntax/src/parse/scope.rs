//! What the parser knows of each name.

use std::cell::RefCell;
use std::rc::Rc;

use crate::{Symbol, SymbolMap};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Meaning {
    pub is_type: bool,
    pub is_value: bool,
    pub is_template: bool,
    pub is_concept: bool,
    /// One of OpenCL's vector types, whose cast may start a literal.
    pub is_vector: bool,
}

impl Meaning {
    pub fn of_type(is_template: bool) -> Self {
        Meaning { is_type: true, is_template, ..Meaning::default() }
    }

    pub fn of_value(is_template: bool) -> Self {
        Meaning { is_value: true, is_template, ..Meaning::default() }
    }

    fn add(&mut self, other: Meaning) {
        self.is_type |= other.is_type;
        self.is_value |= other.is_value;
        self.is_template |= other.is_template;
        self.is_vector |= other.is_vector;
        self.is_concept |= other.is_concept;
    }
}

#[derive(Default)]
struct Namespaces(RefCell<SymbolMap<(Rc<Meanings>, Rc<Namespaces>)>>);

type Meanings = RefCell<SymbolMap<Meaning>>;

#[derive(Default)]
pub struct NameScope {
    parent: Option<Rc<NameScope>>,
    names: Rc<Meanings>,
    /// The names of the namespaces within this one, which each may be opened again.
    namespaces: Rc<Namespaces>,
    /// Every meaning that a name has in any namespace or class. It answers for qualified and inherited names.
    members: Rc<Meanings>,
}

impl std::fmt::Debug for NameScope {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("NameScope")
    }
}

impl NameScope {
    pub(super) fn root() -> Rc<Self> {
        Rc::default()
    }

    pub(super) fn child(self: &Rc<Self>) -> Rc<Self> {
        Rc::new(NameScope {
            parent: Some(self.clone()),
            names: Rc::default(),
            namespaces: Rc::default(),
            members: self.members.clone(),
        })
    }

    pub(super) fn namespace(self: &Rc<Self>, name: Symbol) -> Rc<Self> {
        let (names, namespaces) = self.namespaces.0.borrow_mut().entry(name).or_default().clone();
        Rc::new(NameScope { parent: Some(self.clone()), names, namespaces, members: self.members.clone() })
    }

    pub(super) fn declare_local(&self, name: Symbol, meaning: Meaning) {
        self.names.borrow_mut().entry(name).or_default().add(meaning);
    }

    pub(super) fn declare_member(&self, name: Symbol, meaning: Meaning) {
        self.declare_local(name, meaning);
        self.members.borrow_mut().entry(name).or_default().add(meaning);
    }

    pub(super) fn unqualified(&self, name: Symbol) -> Meaning {
        let mut scopes = std::iter::successors(Some(self), |scope| scope.parent.as_deref());
        scopes.find_map(|scope| scope.names.borrow().get(&name).copied()).unwrap_or_else(|| self.member(name))
    }

    pub(super) fn member(&self, name: Symbol) -> Meaning {
        self.members.borrow().get(&name).copied().unwrap_or_default()
    }
}
