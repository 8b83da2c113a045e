//! One bar per running search, on standard error if that is a terminal.

use crate::{devices::Found, text};
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

pub struct Progress(MultiProgress);

pub struct Bar(ProgressBar);

impl Progress {
    pub fn new() -> Self {
        Self(MultiProgress::new())
    }

    pub fn bar(&self, device: &Found, total: Option<usize>) -> Bar {
        let (bar, template) = match total {
            Some(total) => {
                (ProgressBar::new(total as u64), "{prefix:32!} [{bar:20}] {pos}/{len} {elapsed} {msg}")
            }
            None => (ProgressBar::no_length(), "{prefix:32!} {pos} tried {elapsed} {msg}"),
        };
        let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar =
            self.0.add(bar).with_style(style.progress_chars("=> ")).with_finish(ProgressFinish::AndClear);
        bar.set_prefix(device.label());
        Bar(bar)
    }
}

impl Bar {
    pub fn advance(&self, best_ms: f64) {
        if best_ms.is_finite() {
            self.say(&format!("best {}", text::milliseconds(best_ms)));
        }
        self.0.inc(1);
    }

    pub fn say(&self, message: &str) {
        self.0.set_message(message.to_owned());
    }
}
