//! The blocks that remember something, or that depend on the time.

use super::conditions::edge;
use super::expressions::binary;
use super::stateless::{clamped, dot};
use super::values::{BOOLEAN, DOUBLE, Value};
use super::{Memory, Simulator};

impl Simulator {
    fn memory(&self, block: usize) -> Memory {
        self.memories.get(&block).cloned().unwrap_or_default()
    }

    fn has_reset(&self, block: usize) -> bool {
        !self.text(block, "ExternalReset", "none").eq_ignore_ascii_case("none")
    }

    /// The memory of a delay or an integrator once its reset input has had its say. It has no values if it starts anew.
    fn after_reset(&mut self, block: usize) -> Memory {
        let mut memory = self.memory(block);
        if self.has_reset(block) {
            let (now, before) = (self.input(block, 1).at(0), memory.controls.last().copied());
            memory.controls.push(now);
            let is_positive = |number: f64| number > 0.0;
            let changes = before.is_some_and(|before| is_positive(before) != is_positive(now));
            let resets = match self.text(block, "ExternalReset", "") {
                "rising" => changes && is_positive(now),
                "falling" => changes && !is_positive(now),
                "either" => changes,
                "Rising" => edge(&memory.controls) > 0.0,
                "Falling" => edge(&memory.controls) < 0.0,
                "Either" => edge(&memory.controls) != 0.0,
                "level" | "Level" => now != 0.0 || before.is_some_and(|before| before != 0.0),
                _ => now != 0.0,
            };
            memory.values.retain(|_| !resets);
        }
        memory
    }

    fn initial(&mut self, block: usize) -> Value {
        let value = match self.text(block, "InitialConditionSource", "") {
            "external" | "Input port" => self.input(block, 1 + usize::from(self.has_reset(block))),
            _ => self.value(block, "InitialCondition", self.text(block, "X0", "0")),
        };
        self.like_input(block, &value)
    }

    /// The inputs that a delay has yet to give.
    fn queue(&mut self, block: usize) -> Memory {
        let mut memory = self.after_reset(block);
        if memory.values.is_empty() {
            let length = if self.kind(block) == "Delay" { self.count(block, "DelayLength", "2") } else { 1 };
            memory.values = vec![self.initial(block); length];
        }
        memory
    }

    fn period(&self, block: usize) -> f64 {
        self.seconds * self.periods[block].max(1) as f64
    }

    /// The output of an integrator, and its next memory if that is asked for: the output, and then the state.
    fn integrate(&mut self, block: usize, updates: bool) -> (Value, Memory) {
        let (mut memory, method) = (
            self.after_reset(block),
            self.text(block, "IntegratorMethod", "Integration: Forward Euler").to_owned(),
        );
        let gain = self.number(block, "gainval", "1")
            * if method.starts_with("Accumulation") { 1.0 } else { self.period(block) };
        // The shares of the input that go into the output, and then into the next state.
        let (now, later) = if method.ends_with("Forward Euler") {
            (0.0, gain)
        } else if method.ends_with("Backward Euler") {
            (gain, 0.0)
        } else {
            (gain / 2.0, gain / 2.0)
        };
        let is_limited = self.text(block, "LimitOutput", "off") == "on";
        let [lower, upper] =
            [("LowerSaturationLimit", -f64::INFINITY), ("UpperSaturationLimit", f64::INFINITY)]
                .map(|(name, none)| if is_limited { self.number(block, name, "") } else { none });
        let starts_at_output =
            memory.values.is_empty() && self.text(block, "InitialConditionSetting", "Output") == "Output";
        let x = memory.values.pop().unwrap_or_else(|| self.initial(block));
        let mut y = x.map(x.ty, |x| clamped(x, lower, upper));
        let mut advanced = |from: &Value, share: f64| {
            let u = self.input(block, 0);
            Value::zip(u.ty, &[from, &u], |both| clamped(both[0] + share * both[1], lower, upper))
        };
        if now != 0.0 && !starts_at_output {
            y = advanced(&y, now);
        }
        memory.values =
            vec![y.clone(), if updates && later != 0.0 { advanced(&y, later) } else { y.clone() }];
        (y, memory)
    }

    /// The output of a filter, and its inner signal if that is asked for. That of earlier steps is in its memory.
    fn filter(&mut self, block: usize, updates: bool) -> (Value, Value) {
        let (mut above, below) = match self.kind(block) {
            "DiscreteFir" => (self.value(block, "Coefficients", "").numbers, vec![1.0]),
            _ => (
                self.value(block, "Numerator", "1").numbers,
                self.value(block, "Denominator", "[1 0.5]").numbers,
            ),
        };
        while self.kind(block) == "DiscreteTransferFcn" && above.len() < below.len() {
            above.insert(0, 0.0);
        }
        let start = self.like_input(block, &self.value(block, "InitialStates", "0"));
        let mut taps = vec![if updates || above[0] != 0.0 { self.input(block, 0) } else { start.clone() }];
        taps.extend(
            self.memory(block)
                .values
                .into_iter()
                .rev()
                .chain(std::iter::repeat(start))
                .take(above.len().max(below.len()) - 1),
        );
        let inner = |taps: &[f64]| {
            taps.iter().zip(&below).skip(1).fold(taps[0], |rest, (tap, factor)| rest - tap * factor)
                / below[0]
        };
        taps[0] = Value::zip(DOUBLE, &Vec::from_iter(&taps), inner);
        let outer = |taps: &[f64]| {
            taps.iter()
                .zip(&above)
                .filter(|(_, factor)| **factor != 0.0)
                .map(|(tap, factor)| tap * factor)
                .sum()
        };
        (Value::zip(DOUBLE, &Vec::from_iter(&taps), outer), taps.swap_remove(0))
    }

    /// `left * x + right * u`, of a state space. The input is not read if `right` is the zero matrix D.
    fn linear(&mut self, block: usize, left: &str, right: &str) -> Value {
        let zeros = Value::vector(DOUBLE, vec![0.0; self.matrix(block, "A", "1").rows]);
        let x = self.memory(block).values.pop().unwrap_or_else(|| self.initial(block).like(&zeros));
        let x = Value::vector(DOUBLE, x.numbers[..zeros.rows].into());
        let (own, factor) =
            (self.matrix(block, left, "1").times(&x, dot(DOUBLE), DOUBLE), self.matrix(block, right, "1"));
        if right == "D" && factor.numbers.iter().all(|number| *number == 0.0) {
            return own;
        }
        Value::zip(DOUBLE, &[&own, &factor.times(&self.input(block, 0), dot(DOUBLE), DOUBLE)], |u| {
            u[0] + u[1]
        })
    }

    /// What a Detect block or a difference watches, or whether a relay is on; and the same for the last run.
    fn watched(&mut self, block: usize) -> (Value, Value) {
        let (u, last) = (self.input(block, 0), self.memory(block).values.pop());
        let before = last.unwrap_or_else(|| {
            let names = ["ICPrevInput", "ICPrevScaledInput"].into_iter();
            self.value(block, "vinit", names.fold("0", |default, name| self.text(block, name, default)))
        });
        let now = match self.kind(block).rsplit(' ').next().unwrap() {
            "Derivative" => u.map(u.ty, |u| u * (self.number(block, "gainval", "") / self.period(block))),
            "Positive" => u.map(BOOLEAN, |u| f64::from(u > 0.0)),
            "Nonnegative" => u.map(BOOLEAN, |u| f64::from(u >= 0.0)),
            "Negative" => u.map(BOOLEAN, |u| f64::from(u < 0.0)),
            "Nonpositive" => u.map(BOOLEAN, |u| f64::from(u <= 0.0)),
            "Relay" => {
                let [on, off] =
                    ["OnSwitchValue", "OffSwitchValue"].map(|name| self.number(block, name, "eps"));
                Value::zip(BOOLEAN, &[&u, &before], |u| {
                    if u[0] >= on {
                        1.0
                    } else if u[0] <= off {
                        0.0
                    } else {
                        u[1]
                    }
                })
            }
            _ => u,
        };
        (now.clone(), before.like(&now))
    }

    /// That of a block's last run.
    pub(super) fn time(&self, block: usize) -> f64 {
        (self.step / self.periods[block].max(1)) as f64 * self.period(block)
    }

    fn source_value(&self, block: usize) -> Option<f64> {
        let (runs, number) =
            (self.memory(block).runs as f64, |name, default| self.number(block, name, default));
        let time = self.time(block);
        let wave = |angle: f64| number("Amplitude", "1") * angle.sin() + number("Bias", "0");
        Some(match self.kind(block) {
            "Clock" | "DigitalClock" => time,
            "Ramp" => {
                number("slope", "") * (time - number("start", "")).max(0.0) + number("InitialOutput", "")
            }
            "Step" if time < number("Time", "1") => number("Before", "0"),
            "Step" => number("After", "1"),
            "Sin" if self.text(block, "SineType", "") == "Sample based" => wave(
                (runs % number("Samples", "10") + number("Offset", "0")) * std::f64::consts::TAU
                    / number("Samples", "10"),
            ),
            "Sin" => wave(number("Frequency", "1") * time + number("Phase", "0")),
            "Repeating Sequence Stair" => self.value(block, "OutValues", "").at(runs as usize),
            "DiscretePulseGenerator" => {
                let (period, width) = (number("Period", "2"), number("PulseWidth", "1"));
                let (now, width) = if self.text(block, "PulseType", "") == "Time based" {
                    (time + 1e-9, period * width / 100.0)
                } else {
                    (runs, width)
                };
                let since = now - number("PhaseDelay", "0");
                if since >= 0.0 && since % period < width { number("Amplitude", "1") } else { 0.0 }
            }
            _ => return None,
        })
    }

    pub(super) fn stateful(&mut self, block: usize) -> Option<Value> {
        Some(match &*self.kind(block).to_owned() {
            "UnitDelay" | "Memory" | "Delay" => self.queue(block).values.remove(0),
            "DiscreteIntegrator" => self.integrate(block, false).0,
            "DiscreteTransferFcn" | "DiscreteFilter" | "DiscreteFir" => self.filter(block, false).0,
            "DiscreteStateSpace" => self.linear(block, "C", "D"),
            "InitialCondition" => {
                let u = self.input(block, 0);
                if self.step == 0 { self.value(block, "Value", "1").like(&u) } else { u }
            }
            "Difference" | "Discrete Derivative" => {
                let (now, before) = self.watched(block);
                Value::zip(now.ty, &[&now, &before], |u| u[0] - u[1])
            }
            "Relay" => {
                let [on, off] = [("OnOutputValue", "1"), ("OffOutputValue", "0")]
                    .map(|(name, default)| self.number(block, name, default));
                self.watched(block).0.map(DOUBLE, |is_on| if is_on != 0.0 { on } else { off })
            }
            kind if kind.starts_with("Detect") => {
                let relation = match kind {
                    "Detect Change" => "~=",
                    "Detect Decrease" => "<",
                    _ => ">",
                };
                let (now, before) = self.watched(block);
                Value::zip(self.out_type(block, BOOLEAN), &[&now, &before], |u| binary(relation, u[0], u[1]))
            }
            _ => Value::of(DOUBLE, self.source_value(block)?),
        })
    }

    /// The memory of a block that has run, for its next run.
    pub(super) fn updated(&mut self, block: usize) -> Option<Memory> {
        let mut memory = self.memory(block);
        match &*self.kind(block).to_owned() {
            "UnitDelay" | "Memory" | "Delay" => {
                memory = self.queue(block);
                memory.values.push(self.input(block, 0).like(&memory.values[0]));
                memory.values.remove(0);
            }
            "DiscreteIntegrator" => {
                // A rehearsal must see the input, even if the first step has no use for it.
                self.input(block, 0);
                memory = self.integrate(block, true).1;
            }
            "DiscreteTransferFcn" | "DiscreteFilter" | "DiscreteFir" => {
                memory.values.push(self.filter(block, true).1)
            }
            "Assignment" => memory.values = self.run(block),
            "DiscreteStateSpace" => memory.values = vec![self.linear(block, "A", "B")],
            kind if ["Relay", "Difference", "Discrete Derivative"].contains(&kind)
                || kind.starts_with("Detect") =>
            {
                memory.values = vec![self.watched(block).0]
            }
            _ => memory.runs += self.source_value(block).map(|_| 1)?,
        }
        Some(memory)
    }
}
