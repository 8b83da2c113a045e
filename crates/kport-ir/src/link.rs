//! Joins the modules of separately compiled files into one.
//!
//! 1. Each unit's definitions are appended, so its ids only shift.
//! 2. Records of one name and one layout become one record, so that values pass between the units without casts.
//! 3. Each id of a declared function or variable is replaced by that of its definition, found by its link name.
//!
//! A function that no unit defines keeps its declaration. That is an error only for a kernel that reaches it.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::*;

/// What one unit offers to the others and needs from them, by link name.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Linkage {
    /// For each record, its qualified name. One that no other file can name has none.
    pub records: Vec<Option<String>>,
    /// A definition that could not be translated has its error instead.
    pub functions: BTreeMap<String, Result<FunctionId, String>>,
    pub variables: BTreeMap<String, GlobalId>,
    pub declared_functions: Vec<(String, FunctionId)>,
    pub declared_variables: Vec<(String, GlobalId)>,
}

/// A unit's ids in the joined module.
pub struct Renumbering {
    pub functions: Vec<FunctionId>,
    pub globals: Vec<GlobalId>,
    records: Vec<RecordId>,
    first_constant: u32,
    first_alias: u32,
}

pub struct Linked {
    pub module: Module,
    pub units: Vec<Renumbering>,
    missing_functions: HashMap<FunctionId, String>,
    missing_variables: HashMap<GlobalId, String>,
}

pub fn link(units: Vec<(Module, Linkage)>) -> Linked {
    let (mut module, mut maps) = (Module::default(), Vec::new());
    let mut counts = [0; 5];
    for (unit, _) in &units {
        let sizes = [
            unit.functions.len(),
            unit.globals.len(),
            unit.records.len(),
            unit.constants.len(),
            unit.aliases.len(),
        ];
        let [functions, globals, records, constants, aliases] = std::array::from_fn(|kind| {
            counts[kind] += sizes[kind] as u32;
            counts[kind] - sizes[kind] as u32..counts[kind]
        });
        maps.push(Renumbering {
            functions: functions.map(FunctionId).collect(),
            globals: globals.map(GlobalId).collect(),
            records: records.map(RecordId).collect(),
            first_constant: constants.start,
            first_alias: aliases.start,
        });
    }
    unify_records(&units, &mut maps);
    let (missing_functions, missing_variables) =
        (resolve_functions(&units, &mut maps), resolve_variables(&units, &mut maps));
    for ((mut unit, _), map) in units.into_iter().zip(&maps) {
        map.apply(&mut unit);
        module.functions.append(&mut unit.functions);
        module.globals.append(&mut unit.globals);
        module.records.append(&mut unit.records);
        module.constants.append(&mut unit.constants);
        module.aliases.append(&mut unit.aliases);
    }
    for (own, unified) in maps.iter().flat_map(|map| &map.records).enumerate() {
        module[*unified].is_downcast_to |= module.records[own].is_downcast_to;
    }
    cast_pointer_arguments(&mut module);
    Linked { module, units: maps, missing_functions, missing_variables }
}

/// With C linkage, a declaration may promise a `const` that the definition lacks.
fn cast_pointer_arguments(module: &mut Module) {
    let types = |function: &Function| {
        Vec::from_iter(function.parameters().iter().map(|parameter| parameter.ty.unqualified()))
    };
    let defined = |function: &Function| if function.identity.builtin { Vec::new() } else { types(function) };
    let parameters = Vec::from_iter(module.functions.iter().map(defined));
    for body in module.functions.iter_mut().filter_map(|function| function.body.as_mut()) {
        walk_exprs_mut(body, &mut |expr| {
            let ExprKind::Call(callee, arguments) = &mut expr.kind else { return };
            for (argument, ty) in arguments.iter_mut().zip(&parameters[callee.index()]) {
                if argument
                    .ty
                    .pointee()
                    .zip(ty.pointee())
                    .is_some_and(|(from, to)| from.is_const() && !to.is_const())
                {
                    *argument = argument.clone().cast(ty.clone());
                }
            }
        });
    }
}

fn unify_records(units: &[(Module, Linkage)], maps: &mut [Renumbering]) {
    let named = || {
        let names = units.iter().enumerate().flat_map(|(unit, (module, linkage))| {
            module
                .records
                .iter()
                .zip(&linkage.records)
                .enumerate()
                .map(move |(index, (record, name))| (unit, index, record, name))
        });
        names.filter_map(|(unit, index, record, name)| Some((unit, index, record, name.as_deref()?)))
    };
    // One unit may have no definition, and another may have declared the padding as a field.
    let mut fullest = HashMap::<&str, (&Record, RecordId)>::new();
    for (unit, index, record, name) in named() {
        let best = fullest.entry(name).or_insert((record, maps[unit].records[index]));
        if (record.layout.is_some(), record.fields.len()) > (best.0.layout.is_some(), best.0.fields.len()) {
            *best = (record, maps[unit].records[index]);
        }
    }
    for (unit, index, record, name) in named() {
        let (best, id) = fullest[name];
        let has_same_fields = record
            .fields
            .iter()
            .zip(&best.fields)
            .all(|(own, other)| (own.name, own.offset) == (other.name, other.offset));
        if record.layout.is_none() || record.layout == best.layout && has_same_fields {
            maps[unit].records[index] = id;
        }
    }
}

fn resolve_functions(units: &[(Module, Linkage)], maps: &mut [Renumbering]) -> HashMap<FunctionId, String> {
    let (mut defined, mut missing) = (HashMap::new(), HashMap::new());
    for ((_, linkage), map) in units.iter().zip(&*maps) {
        for (name, definition) in &linkage.functions {
            defined.entry(name).or_insert(definition.as_ref().map(|id| map.functions[id.index()]));
        }
    }
    for ((_, linkage), map) in units.iter().zip(maps) {
        for (name, id) in &linkage.declared_functions {
            let own = &mut map.functions[id.index()];
            match defined.get(name) {
                Some(Ok(definition)) => *own = *definition,
                Some(Err(error)) => {
                    _ = missing.insert(*own, format!("`{name}` cannot be translated\n{error}"))
                }
                None => {
                    _ = missing.insert(*own, format!("no file that was compiled with -dc defines `{name}`"))
                }
            }
        }
    }
    missing
}

fn resolve_variables(units: &[(Module, Linkage)], maps: &mut [Renumbering]) -> HashMap<GlobalId, String> {
    let (mut defined, mut built_in, mut missing) = (HashMap::new(), HashMap::new(), HashMap::new());
    for ((module, linkage), map) in units.iter().zip(&mut *maps) {
        for (name, id) in &linkage.variables {
            defined.entry(name).or_insert(map.globals[id.index()]);
        }
        // Every unit has the variables of kport's own headers.
        for (global, id) in module.globals.iter().zip(&mut map.globals) {
            if global.identity.builtin
                && global.identity.name.starts_with("__kp_")
                && global.initializer.is_none()
            {
                *id = *built_in.entry(global.identity.name).or_insert(*id);
            }
        }
    }
    for ((_, linkage), map) in units.iter().zip(maps) {
        for (name, id) in &linkage.declared_variables {
            let own = &mut map.globals[id.index()];
            match defined.get(name) {
                Some(definition) => *own = *definition,
                None => {
                    _ = missing.insert(*own, format!("no file that was compiled with -dc defines `{name}`"))
                }
            }
        }
    }
    missing
}

impl Linked {
    /// Why this kernel cannot run, if it needs something that no unit defines.
    pub fn lacks(&self, kernel: FunctionId) -> Option<&str> {
        let mut lacking = None;
        for id in self.module.reachable([kernel]) {
            lacking = lacking.or(self.missing_functions.get(&id));
            walk_exprs(self.module[id].statements(), &mut |expr| {
                if let ExprKind::Global(global) = expr.kind {
                    lacking = lacking.or(self.missing_variables.get(&global));
                }
            });
        }
        lacking.map(String::as_str)
    }
}

impl Renumbering {
    fn apply(&self, unit: &mut Module) {
        unit.records
            .iter_mut()
            .flat_map(|record| &mut record.fields)
            .for_each(|field| self.ty(&mut field.ty));
        unit.aliases.iter_mut().for_each(|alias| self.ty(&mut alias.ty));
        unit.constants.iter_mut().for_each(|constant| self.expr(&mut constant.value));
        for global in &mut unit.globals {
            self.ty(&mut global.ty);
            global.initializer.iter_mut().for_each(|value| self.expr(value));
        }
        for function in &mut unit.functions {
            self.ty(&mut function.result);
            function.locals.iter_mut().for_each(|local| self.ty(&mut local.ty));
            function.body.iter_mut().for_each(|body| self.block(body));
        }
    }

    fn block(&self, block: &mut Block) {
        for stmt in block {
            match stmt {
                Stmt::Shared(id) => *id = self.globals[id.index()],
                Stmt::Loop(looping) => {
                    if let Some(Unroll::By(count)) = &mut looping.unroll {
                        self.expr(count);
                    }
                }
                _ => {}
            }
            stmt.for_each_expr_mut(|expr| self.expr(expr));
            stmt.for_each_block_mut(|inner| self.block(inner));
        }
    }

    pub fn expr(&self, expr: &mut Expr) {
        expr.walk_mut(&mut |part| {
            self.ty(&mut part.ty);
            match &mut part.kind {
                ExprKind::Constant(id) => id.0 += self.first_constant,
                ExprKind::Global(id) => *id = self.globals[id.index()],
                ExprKind::Call(id, _) => *id = self.functions[id.index()],
                ExprKind::SizeOf(ty) => self.ty(ty),
                _ => {}
            }
        });
    }

    fn ty(&self, ty: &mut Type) {
        ty.alias.iter_mut().for_each(|alias| alias.0 += self.first_alias);
        match &mut ty.kind {
            Kind::Record(id) => *id = self.records[id.index()],
            // Each unit has numbered its own.
            Kind::Enum(number, _) => *number = 0,
            Kind::Pointer(inner, _) | Kind::Reference(inner, _) => self.ty(Rc::make_mut(inner)),
            Kind::Array(element, length) => {
                length.spelled = None;
                self.ty(Rc::make_mut(element));
            }
            _ => {}
        }
    }
}
