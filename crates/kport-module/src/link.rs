//! Makes one [`DeviceCode`] of the files that were compiled with `-rdc`.

use std::ops::Range;

use kport_ir::link::Linkage;
use kport_ir::{Expr, ExprKind};
use serde::{Deserialize, Serialize};

use crate::{DeviceCode, Ir};

/// What a file shares with the others.
#[derive(Serialize, Deserialize)]
pub struct Exports {
    linkage: Linkage,
    /// The variables that its host code names.
    named: Vec<Expr>,
}

pub struct Unit {
    pub code: DeviceCode,
    /// Encoded.
    pub exports: Vec<u8>,
    /// The program may not use it, as with a member of an archive. Its kernels are left out if they cannot be linked.
    pub is_optional: bool,
}

/// Where a unit's kernels and named variables are in the joined code.
pub struct Part {
    pub kernels: Range<usize>,
    pub variables: Vec<usize>,
}

impl Exports {
    pub fn encode(linkage: Linkage, named: Vec<Expr>) -> Vec<u8> {
        crate::encode(&Exports { linkage, named })
    }
}

/// Gives a part for each unit, or the reasons why kernels cannot run.
pub fn link(units: &[Unit]) -> Result<(DeviceCode, Vec<Part>), String> {
    let joined = crate::stack::run(|_| join(units)).map_err(|error| error.to_string())?;
    let (mut code, parts) =
        joined.unwrap_or_else(|_| Err("kport has a bug; please report it with this program".into()))?;
    if !code.kernels.is_empty() {
        code.ir = code.with_ir(|mut ir| ir.check().map(|()| crate::encode(&ir)))?;
    }
    Ok((code, parts))
}

fn join(units: &[Unit]) -> Result<(DeviceCode, Vec<Part>), String> {
    let (mut modules, mut rests) = (Vec::new(), Vec::new());
    for unit in units {
        let damaged = |error| format!("the code of an object file is damaged: {error}");
        let mut ir: Ir = postcard::from_bytes(&unit.code.ir).map_err(damaged)?;
        let Exports { linkage, named } = postcard::from_bytes(&unit.exports).map_err(damaged)?;
        modules.push((std::mem::take(&mut ir.module), linkage));
        rests.push((ir, named));
    }
    let linked = kport_ir::link::link(modules);
    let (mut kernels, mut variables, mut parts, mut errors) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for ((unit, (ir, named)), ids) in units.iter().zip(&mut rests).zip(&linked.units) {
        let first = kernels.len();
        for (kernel, id) in unit.code.kernels.iter().zip(&ir.kernels) {
            match linked.lacks(ids.functions[id.index()]) {
                None => kernels.push((ids.functions[id.index()], kernel)),
                Some(_) if unit.is_optional => {}
                Some(why) => errors.push(format!("kernel `{}` cannot be linked: {why}", kernel.source_name)),
            }
        }
        let indices = unit.code.variables.iter().zip(std::mem::take(named)).map(|(variable, mut value)| {
            ids.expr(&mut value);
            // Several files may define one inline variable.
            let is_same = |(_, other): &(_, Expr)| matches!((&value.kind, &other.kind), (ExprKind::Global(a), ExprKind::Global(b)) if a == b);
            variables.iter().position(is_same).unwrap_or_else(|| {
                variables.push((variable, value));
                variables.len() - 1
            })
        });
        parts.push(Part { kernels: first..kernels.len(), variables: indices.collect() });
    }
    if !errors.is_empty() {
        return Err(errors.join("\n"));
    }
    // The first unit keeps its ids, so its helpers serve all.
    let (first, _) = rests.swap_remove(0);
    let ids = kernels.iter().map(|(id, _)| *id).collect();
    let mut ir = Ir { module: linked.module, kernels: ids, variables: Vec::new(), ..first };
    let mut code = DeviceCode::describe(
        &mut ir,
        variables.iter().map(|(variable, value)| (variable.name.as_str(), value)),
    );
    code.options = units[0].code.options.clone();
    code.kernels.iter_mut().zip(&kernels).for_each(|(kernel, (_, own))| kernel.key = own.key.clone());
    code.variables
        .iter_mut()
        .zip(&variables)
        .for_each(|(variable, (own, _))| variable.is_managed = own.is_managed);
    Ok((code, parts))
}
