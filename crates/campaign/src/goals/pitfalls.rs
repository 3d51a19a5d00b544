//! Where a step that has no backward translation may fail, as far as that can be said of its input alone.

use super::code::{Code, Holder, needs_run};
use super::reach::{Calls, Probe, measured};
use backchain_analysis::dynamic::{Place, Query};
use backchain_lang::core::{ExprKind, Op};

/// For each largest part of a rule that needs no run, the constraint that no run finds it `invalid`.
pub fn pitfalls(code: &Code) -> Vec<(Place, Query)> {
    let (impure, mut all) = (code.module().defs.reaching(needs_run), Vec::new());
    for holder in code.holders().filter(|holder| !matches!(holder, Holder::Def(def) if !impure[def.index()]))
    {
        let mut pending = code.expressions(holder);
        while let Some(node) = pending.pop() {
            if node.reaches(&impure, needs_run) {
                pending.extend(node.children());
            } else if !matches!(node.kind(), ExprKind::Literal(_) | ExprKind::Variable(_)) {
                let probe =
                    Probe { holder, node: Some(node.address()), test: node.clone().then(Op::IsInvalid) };
                let fails = measured(code, &[probe], Calls::Actual);
                all.extend(fails.map(|fails| (code.place(holder, node.position()), fails.negated())));
            }
        }
    }
    all.reverse();
    all
}
