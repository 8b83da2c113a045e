//! Reads an extended lambda without the host function around it.

use std::rc::Rc;

use super::{Meaning, NameScope, Parser};
use crate::ast::{Declaration, Lambda, LazyBody};
use crate::preprocess::Unit;
use crate::{At, Result, Symbol};

/// The lambda whose `[` is at `open`, after the `using` declarations and the types that it sees in `function`.
/// `known` says what the function's other names are.
pub fn host_lambda(
    unit: &Unit,
    root: &Rc<NameScope>,
    function: Option<&Rc<LazyBody>>,
    open: At,
    known: &[(Symbol, Meaning)],
) -> Result<(Vec<Declaration>, Lambda)> {
    let (start, outer) = function.map_or((open, root), |body| (body.tokens.start, &body.scope));
    let mut parser = Parser { in_block: true, ..Parser::new(unit, start, outer.child()) };
    known.iter().for_each(|&(name, meaning)| parser.scope.declare_local(name, meaning));
    // The declarations of each open block.
    let mut blocks = vec![Vec::new()];
    while parser.at() < open {
        let before = parser.advance().text.as_str();
        match before {
            "{" => blocks.push(Vec::new()),
            "}" => _ = blocks.pop(),
            _ => {}
        }
        let is_wanted = match parser.text() {
            "using" => !parser.ahead(2).is("="),
            "namespace" | "enum" | "struct" | "class" | "union" => true,
            _ => false,
        };
        if is_wanted && matches!(before, "{" | "}" | ";") {
            let (here, mut read) = (parser.next, Vec::new());
            if parser.attempt(|parser| parser.declaration(None, &mut read)).is_some() {
                read.retain(|declaration| !matches!(declaration, Declaration::Variable(_)));
                blocks.last_mut().into_iter().for_each(|block| block.append(&mut read));
            }
            parser.next = here;
        }
    }
    // The host has read the captures, whose initializers may be anything.
    parser.skip_group()?;
    parser.commented_until = parser.at();
    let function = parser.scoped(|parser| parser.lambda_function(open))?;
    Ok((blocks.concat(), Lambda { default_by_reference: None, captures: Vec::new(), function }))
}
