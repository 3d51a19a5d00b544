//! Takes a run through its phases, and shares the work between threads. The work is cut into the same
//! pieces on any number of threads, and their results are taken in order, so the output is the same.

use super::linking::{Linker, Refusal};
use super::matching::{Claims, Search};
use crate::evaluate::binding::sources;
use crate::evaluate::record::{Log, Matches};
use crate::evaluate::{Cx, Shared, Val};
use crate::trace::{Block, Lazy, Record};
use crate::{Failure, FailureKind, Timing, Unresolved};
use backchain_lang::core::{RuleSet, Side};
use backchain_model::{Document, Model, ObjId, Schema};
use rayon::prelude::*;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

/// The matches, or firings, in one piece of work.
const PIECE: usize = 4096;

/// The pieces that each thread binds while those before them are linked.
const WAVE: usize = 4;

struct Schedule<'s, 'a> {
    shared: &'a Shared<'a>,
    matches: &'s Matches<'a>,
    /// The context of all that is not done side by side, lazy rules among it.
    main: Cx<'a>,
    /// The contexts that no thread is using. They last as long as the run, as their values must.
    idle: &'s Mutex<Vec<Cx<'a>>>,
    /// By rule.
    times: Vec<Duration>,
}

type Piece<'b> = (&'b Block, Range<usize>);

type Timed<T> = (Result<T, Failure>, Duration);

/// The result must hold no value but those that have been kept.
fn swept<'a, T>(cx: &Cx<'a>, work: impl FnOnce(&Cx<'a>) -> T) -> Result<T, Failure> {
    let result = work(cx);
    // SAFETY: each caller gives ids, logs and kept values.
    unsafe { cx.sweep_all() };
    cx.outcome().map(|()| result)
}

fn timed<'a, T>(cx: &Cx<'a>, work: impl FnOnce(&Cx<'a>) -> T) -> Timed<T> {
    let start = Instant::now();
    (swept(cx, work), start.elapsed())
}

/// Does each piece of work in a context of its own.
fn side_by_side<'a, P: Sync, T: Send>(
    shared: &'a Shared<'a>,
    idle: &Mutex<Vec<Cx<'a>>>,
    pieces: &[P],
    work: impl Fn(&Cx<'a>, &P) -> T + Sync,
) -> Vec<Timed<T>> {
    let idle = || idle.lock().unwrap_or_else(PoisonError::into_inner);
    let each = |piece| {
        let cx = idle().pop_if(|cx| !cx.has_stopped()).unwrap_or_else(|| Cx::new(shared));
        let result = timed(&cx, |cx| work(cx, piece));
        idle().push(cx);
        result
    };
    pieces.par_iter().with_max_len(1).map(each).collect()
}

fn pieces(len: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len).step_by(PIECE).map(move |start| start..len.min(start + PIECE))
}

pub(super) fn run<'a>(shared: &'a Shared<'a>, transformation: &RuleSet) -> Result<(Model, Record), Failure> {
    let (Some(matches), source) = (&shared.matches, shared.models[0]) else {
        return Err(Failure::new(FailureKind::Setup, "a run needs rules"));
    };
    let (module, schema, idle) = (matches.module, &transformation.target.schema, Mutex::default());
    let mut schedule = Schedule {
        shared,
        matches,
        main: Cx::new(shared),
        idle: &idle,
        times: vec![Duration::ZERO; module.rules.len()],
    };
    let mut target = schedule.start(schema)?;
    let first_new = target.len();
    let dropped = schedule.match_all(&mut target)?;
    let mut linker = Linker::new(target, schema, matches.layout, module.refining, shared.spellings);
    linker.outside = if module.refining { 0 } else { first_new };
    schedule.bind_all(&mut linker)?;
    let linked = if module.refining {
        linker.refine(source, &dropped).map(Some)
    } else {
        linker.finish(|object| object.0).map(|()| None)
    };
    let renumbered = linked.map_err(|refusal| schedule.failure(refusal))?.flatten();
    let Linker { mut model, unresolved, .. } = linker;
    let now = |object: ObjId| renumbered.as_ref().map_or(Some(object), |ids| ids[object.index()]);
    if module.outputs.len() > 1 {
        for made in (first_new..renumbered.as_ref().map_or(model.len(), Vec::len)).map(|id| ObjId(id as u32))
        {
            if let Some((object, origin)) = now(made)
                .filter(|&object| model.container(object).is_none())
                .zip(schedule.main.origin(Val::Object(Side::Target, made)))
            {
                model.raw_set_root(object, module[origin.creation()].model);
            }
        }
    }
    let unresolved = unresolved.into_iter().filter_map(|write| {
        let site = &matches.layout.sites[write.site as usize];
        Some(Unresolved {
            step: 0,
            rule: module[site.rule].name.clone(),
            owner: now(write.owner)?,
            feature: site.feature,
            source: write.object(),
        })
    });
    let unresolved = unresolved.collect();
    let lazy: Vec<Lazy> = schedule
        .main
        .binder
        .borrow()
        .lazy
        .iter()
        .map(|firing| Lazy {
            rule: firing.rule,
            ids: firing.ids[0]..firing.ids[1],
            sources: sources(&firing.frame[..firing.arity]),
        })
        .collect();
    let mut timings: Vec<Timing> = module
        .rules
        .iter()
        .zip(&schedule.times)
        .map(|(rule, &time)| Timing { rule: rule.name.clone(), firings: 0, time })
        .collect();
    matches.matched().for_each(|block| timings[block.rule.index()].firings = block.len());
    lazy.iter().for_each(|firing| timings[firing.rule.index()].firings += 1);
    let copies = if module.refining { source.len() as u32 } else { 0 };
    Ok((model, Record::new(module.name.clone(), timings, lazy, unresolved, copies, renumbered)))
}

impl<'a> Schedule<'_, 'a> {
    /// Each thread counts its own work, so a run with a limit on that keeps to one.
    fn is_worth_sharing(&self, count: usize) -> bool {
        count > PIECE && self.shared.limits.work == u64::MAX
    }

    /// The target before any rule has fired: a copy of the source, or else only what it may link to outside itself.
    fn start(&self, schema: &Arc<Schema>) -> Result<Model, Failure> {
        let (Matches { module, layout, outside, .. }, source) = (self.matches, self.shared.models[0]);
        let mut target = if module.refining { source.clone() } else { Model::new(schema.clone()) };
        (target.documents().len()..module.outputs.len())
            .for_each(|_| _ = target.add_document(Document::default()));
        let has_outside = |(number, document): (usize, &Document)| {
            document.on_demand && !source.roots_of(number).is_empty()
        };
        let can_be_linked = |class| {
            source.rows(class) > 0
                && layout
                    .columns
                    .iter()
                    .any(|column| schema.holds_outside(column.feature, source.schema(), class))
        };
        if module.refining {
            target.adopt_schema(schema);
            target.remove_gate();
            target.clear_transients();
        } else if source.documents().iter().enumerate().any(has_outside)
            && source.schema().classes().any(can_be_linked)
        {
            let objects = target.import_outside(source);
            let objects = objects.map_err(|cause| Failure::new(FailureKind::Resource, cause.to_string()))?;
            outside.get_or_init(|| objects);
        }
        Ok(target)
    }

    /// Gives the objects that are dropped.
    fn match_all(&mut self, target: &mut Model) -> Result<Vec<ObjId>, Failure> {
        let (matches, source) = (self.matches, self.shared.models[0]);
        let mut claims = Claims::new(source, matches.module.refining);
        for (rule, _) in matches.module.rules().filter(|(_, rule)| rule.trigger.is_matched()) {
            let (start, search) = (
                Instant::now(),
                Search { matches, rule, order: &self.shared.code.outline.orders[rule.index()] },
            );
            let first = swept(&self.main, |cx| search.start(cx))?;
            if first.iter().next().is_none() {
                continue;
            }
            let found = match self.is_worth_sharing(first.len()) {
                true => side_by_side(
                    self.shared,
                    self.idle,
                    &pieces(first.len()).collect::<Vec<_>>(),
                    |cx, piece| search.tuples(cx, first.slice(piece.clone())),
                ),
                false => vec![(swept(&self.main, |cx| search.tuples(cx, first)), Duration::ZERO)],
            };
            let tuples = found.into_iter().map(|(tuples, _)| tuples).collect::<Result<Vec<_>, _>>()?.concat();
            if !tuples.is_empty() {
                claims.settle(&self.main, matches, rule, tuples, target)?;
            }
            self.times[rule.index()] += start.elapsed();
        }
        matches.defaults.get_or_init(|| claims.finish());
        self.main.binder.borrow_mut().next = target.len() as u32;
        Ok(claims.dropped)
    }

    fn bind_all(&mut self, linker: &mut Linker<'_>) -> Result<(), Failure> {
        let (shared, matches, idle) = (self.shared, self.matches, self.idle);
        let all: Vec<Piece<'_>> = matches
            .matched()
            .flat_map(|block| pieces(block.len()).map(move |piece| (block, piece)))
            .collect();
        let is_large = self.is_worth_sharing(all.iter().map(|(_, piece)| piece.len()).sum())
            && rayon::current_num_threads() > 1;
        let wave = if is_large { WAVE * rayon::current_num_threads() } else { 1 };
        let is_shared = |(block, _): &Piece<'_>| is_large && !matches.layout.rules[block.rule.index()].fires;
        let bind = |cx: &Cx<'a>, (block, firings): &Piece<'_>| cx.bind_all(matches, block, firings.clone());
        let mut link = |logs: Vec<Log>| logs.into_iter().try_for_each(|log| linker.apply(log));
        let mut logs = Vec::new();
        for wave in all.chunk_by(|a, b| is_shared(a) == is_shared(b)).flat_map(|run| run.chunks(wave)) {
            let (earlier, main) = (std::mem::take(&mut logs), &mut self.main);
            let mut in_turn = move || {
                let main = &mut *main;
                wave.iter().map(|piece| timed(main, |cx| bind(cx, piece))).collect::<Vec<_>>()
            };
            let (linked, bound) = match is_large {
                true if is_shared(&wave[0]) => {
                    rayon::join(|| link(earlier), || side_by_side(shared, idle, wave, bind))
                }
                true => rayon::join(|| link(earlier), in_turn),
                false => (link(earlier), in_turn()),
            };
            linked.map_err(|refusal| self.failure(refusal))?;
            for ((block, _), (log, time)) in wave.iter().zip(bound) {
                self.times[block.rule.index()] += time;
                match log {
                    Ok(log) => logs.push(log),
                    // Whatever the size of a wave, the pieces before this one have their say first.
                    Err(failure) => {
                        return Err(link(logs).map_or_else(|refusal| self.failure(refusal), |()| failure));
                    }
                }
            }
        }
        link(logs).map_err(|refusal| self.failure(refusal))
    }

    /// A refusal, with the rule and the objects that it came from.
    fn failure(&self, Refusal { owner, site, kind, message }: Refusal) -> Failure {
        let site = site.map(|site| &self.matches.layout.sites[site as usize]);
        let firing = self.main.origin(Val::Object(Side::Target, owner)).map(|origin| origin.firing);
        let fresh = Cx::new(self.shared);
        if let Some(rule) = site.map(|site| site.rule).or(firing.map(|firing| firing.rule)) {
            fresh.fail(
                rule,
                site,
                firing.map_or(&[], |firing| &firing.frame[..firing.arity]),
                kind,
                message.clone(),
            );
        }
        fresh.outcome().err().unwrap_or_else(|| Failure::new(kind, message))
    }
}
