//! Which of a plan's steps may go out next.

use std::{cmp::Reverse, collections::BinaryHeap};

use super::{Plan, action::Action};
use crate::reactive_resume::Generation;

/// A batch takes two requests or more, so fewer steps than this are as quick alone.
const SMALLEST_BATCH: usize = 4;

/// The steps still to send. A step is ready once all that it waits for are done.
pub(super) struct StepQueue<'a> {
    plan: &'a Plan<'a>,
    generation: Generation,
    /// For each step, how many unfinished steps it waits for.
    waiting_for: Vec<usize>,
    /// For each step, the steps that wait for it.
    dependents: Vec<Vec<usize>>,
    /// Reversed, so that the step earliest in the plan comes out first.
    ready: BinaryHeap<Reverse<usize>>,
    /// Ready too, but kept back until as many as possible can go together.
    held: Vec<usize>,
}

impl<'a> StepQueue<'a> {
    /// Leaves out the steps that an earlier run finished.
    pub fn new(plan: &'a Plan, generation: Generation, is_done: impl Fn(usize) -> bool) -> Self {
        let mut queue = Self {
            plan,
            generation,
            waiting_for: vec![0; plan.writes()],
            dependents: vec![Vec::new(); plan.writes()],
            ready: BinaryHeap::new(),
            held: Vec::new(),
        };
        for (number, step) in plan.steps.iter().enumerate() {
            if is_done(number) {
                continue;
            }
            let waits_for = match generation {
                // It has no pages, so the order of its lists matters to no question.
                Generation::V5 => step.needs(),
                Generation::V6 => &step.after,
            };
            for &earlier in waits_for {
                if !is_done(earlier) {
                    queue.waiting_for[number] += 1;
                    queue.dependents[earlier].push(number);
                }
            }
            if queue.waiting_for[number] == 0 {
                queue.make_ready(number);
            }
        }
        queue
    }

    /// Only 5.2 is sent batches. On 6 they would tie the times that its pages are sorted by, and
    /// 6.0's import takes no snapshots.
    fn make_ready(&mut self, number: usize) {
        let has_bulk_route = matches!(
            self.plan.steps[number].action,
            Action::CreateApplication { .. } | Action::EnterStage { .. }
        );
        if self.generation == Generation::V5 && has_bulk_route {
            self.held.push(number);
        } else {
            self.ready.push(Reverse(number));
        }
    }

    /// The next step that goes out alone.
    pub fn pop_ready(&mut self) -> Option<usize> {
        let Reverse(number) = self.ready.pop()?;
        Some(number)
    }

    /// The steps that were kept back, each of another application. If they are too few, they become
    /// ready one by one instead. Call it when nothing else is left to do.
    pub fn release_batch(&mut self) -> Option<Vec<usize>> {
        let mut batch = std::mem::take(&mut self.held);
        if batch.len() < SMALLEST_BATCH {
            self.ready.extend(batch.into_iter().map(Reverse));
            return None;
        }
        batch.sort_unstable();
        Some(batch)
    }

    pub fn is_empty(&self) -> bool {
        self.ready.is_empty() && self.held.is_empty()
    }

    /// Makes ready the steps that waited only for this one.
    pub fn finish(&mut self, number: usize) {
        for dependent in std::mem::take(&mut self.dependents[number]) {
            self.waiting_for[dependent] -= 1;
            if self.waiting_for[dependent] == 0 {
                self.make_ready(dependent);
            }
        }
    }
}
