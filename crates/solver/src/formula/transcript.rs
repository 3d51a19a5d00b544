//! What Z3 is told and what it answers, for whoever works on the solver. If `BACKCHAIN_TRACE` names a
//! folder, each solver writes a file of SMT-LIB there, and each check a line on standard error.

use std::fmt::Display;
use std::fs::File;
use std::io::Write;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

pub struct Transcript {
    number: usize,
    file: File,
}

impl Transcript {
    pub fn open() -> Option<Transcript> {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let folder = std::path::PathBuf::from(std::env::var_os("BACKCHAIN_TRACE")?);
        let number = COUNT.fetch_add(1, Ordering::Relaxed);
        Some(Transcript { number, file: File::create(folder.join(format!("{number}.smt2"))).ok()? })
    }

    pub fn write(&mut self, text: &str) {
        _ = self.file.write_all(text.as_bytes());
    }

    pub fn check(&mut self, what: &str, assumptions: &[impl Display], [sending, all]: [Duration; 2]) {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        let names: Vec<String> = assumptions.iter().map(ToString::to_string).collect();
        self.write(&format!("(check-sat-assuming ({})) ; {what}\n", names.join(" ")));
        let (now, number) = (START.elapsed().as_secs_f64(), self.number);
        eprintln!("{now:8.3} solver {number}: {what}, in {all:.1?}, of which sending took {sending:.1?}");
    }
}
