//! Starts the commands of a matrix, and ends one together with all that it has started.
//!
//! A descendant may leave its process group and its session, and outlive its parent. The matrix is
//! therefore a subreaper, so that every orphan becomes its child. An orphan is traced to its command
//! by its process group, or by a variable that it has inherited. One that has neither is a *stray*.
//! After a command has been killed, the strays are killed as soon as no other command is running.

use libc::pid_t;
use softgen_abi::settings::Assignment;
use std::collections::HashSet;
use std::os::unix::process::CommandExt;
use std::process::{self, Child, Command, ExitStatus};
use std::sync::{Mutex, MutexGuard};
use std::{fs, io, mem};

pub struct Processes(Mutex<State>);

#[derive(Default)]
struct State {
    /// Every command that has been started.
    commands: Vec<Started>,
    /// The children that are not the matrix's to kill. It has either inherited them from the program
    /// that it replaced, such as a shell's `tee`, or a command that ended in time has left them.
    spared: HashSet<pid_t>,
    strays_are_due: bool,
}

struct Started {
    /// The id of the command's process, and of its process group.
    id: pid_t,
    /// An entry of the environment that only this command has.
    mark: Vec<u8>,
    is_running: bool,
}

impl Processes {
    pub fn new() -> Self {
        // SAFETY: this option takes no pointer.
        unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1_u64) };
        let mut state = State::default();
        state.settle_orphans();
        Self(Mutex::new(state))
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().expect("no job panics")
    }

    /// Starts `command` with the variable `mark`, which no other command may have.
    pub fn spawn(&self, command: &mut Command, (name, value): Assignment) -> io::Result<Child> {
        let mut state = self.lock();
        let child = command.env(name, &value).process_group(0).spawn()?;
        state.commands.push(Started {
            id: child.id() as pid_t,
            mark: [name.as_bytes(), b"=", value.as_encoded_bytes()].concat(),
            is_running: true,
        });
        Ok(child)
    }

    /// Returns the command's status if it has ended.
    pub fn try_wait(&self, child: &mut Child) -> io::Result<Option<ExitStatus>> {
        let mut state = self.lock();
        state.reap_orphans();
        let status = child.try_wait()?;
        if status.is_some() {
            state.note_end(child);
        }
        Ok(status)
    }

    /// Kills the command and all that it has started.
    pub fn kill(&self, mut child: Child) -> io::Result<()> {
        let mut state = self.lock();
        let id = child.id() as pid_t;
        kill_trees(|process| process.id == id || state.owner_of(process) == Some(id));
        // This is all that can be done where there is no `/proc`.
        // SAFETY: the child has not been waited for, so its id still names its own process group.
        unsafe { libc::killpg(id, libc::SIGKILL) };
        child.wait()?;
        state.strays_are_due = true;
        state.note_end(&child);
        Ok(())
    }
}

impl State {
    /// Returns the id of the command that a child of the matrix comes from, if that can be told.
    fn owner_of(&self, child: &Process) -> Option<pid_t> {
        let environment = fs::read(format!("/proc/{}/environ", child.id)).unwrap_or_default();
        let has = |mark: &[u8]| environment.split(|&byte| byte == 0).any(|e| e == mark);
        let mut commands = self.commands.iter().rev();
        let owner = commands.find(|command| command.id == child.group || has(&command.mark));
        owner.map(|command| command.id)
    }

    fn note_end(&mut self, child: &Child) {
        for command in &mut self.commands {
            command.is_running &= command.id != child.id() as pid_t;
        }
        if !self.commands.iter().any(|command| command.is_running) {
            self.settle_orphans();
        }
    }

    /// Kills the strays if they are due, and spares all other orphans from here on.
    fn settle_orphans(&mut self) {
        if mem::take(&mut self.strays_are_due) {
            kill_trees(|child| !self.spared.contains(&child.id) && self.owner_of(child).is_none());
        }
        let children = list().into_iter().filter(Process::is_child);
        self.spared = children.map(|child| child.id).collect();
    }

    /// Reaps the orphans that have ended, as `init` would have. Each command is left to its `Child`.
    fn reap_orphans(&self) {
        let is_command = |id| self.commands.iter().any(|c| c.is_running && c.id == id);
        loop {
            // SAFETY: all zeros is a valid `siginfo_t`. It has the id 0 unless a child has ended.
            let id = unsafe {
                let mut info: libc::siginfo_t = mem::zeroed();
                let only_look = libc::WEXITED | libc::WNOHANG | libc::WNOWAIT;
                libc::waitid(libc::P_ALL, 0, &mut info, only_look);
                info.si_pid()
            };
            if id == 0 || is_command(id) {
                return;
            }
            // SAFETY: the call may be given no place for the status.
            unsafe { libc::waitpid(id, std::ptr::null_mut(), 0) };
        }
    }
}

/// Kills the children of the matrix that `is_root` selects, with their descendants. All are stopped
/// first, so that none starts another or loses its parent while they are being listed.
fn kill_trees(is_root: impl Fn(&Process) -> bool) {
    let mut stopped = HashSet::new();
    loop {
        let known = stopped.len();
        for process in list() {
            let belongs =
                stopped.contains(&process.parent) || process.is_child() && is_root(&process);
            if belongs && stopped.insert(process.id) {
                // SAFETY: `kill` takes no pointer.
                unsafe { libc::kill(process.id, libc::SIGSTOP) };
            }
        }
        if stopped.len() == known {
            break;
        }
    }
    for id in stopped {
        // SAFETY: `kill` takes no pointer.
        unsafe { libc::kill(id, libc::SIGKILL) };
    }
}

struct Process {
    id: pid_t,
    parent: pid_t,
    group: pid_t,
}

impl Process {
    fn read(id: pid_t) -> Option<Self> {
        let stat = fs::read(format!("/proc/{id}/stat")).ok()?;
        // The name comes in brackets and may hold anything. The state follows it.
        let after_name = stat.rsplit(|&byte| byte == b')').next()?;
        let mut fields = str::from_utf8(after_name).ok()?.split_whitespace().skip(1);
        Some(Self {
            id,
            parent: fields.next()?.parse().ok()?,
            group: fields.next()?.parse().ok()?,
        })
    }

    fn is_child(&self) -> bool {
        self.parent == process::id() as pid_t
    }
}

/// Lists all processes. It lists none if `/proc` is that of another PID namespace, whose ids mean
/// other processes here.
fn list() -> Vec<Process> {
    let own_id = process::id().to_string();
    if !fs::read_link("/proc/self").is_ok_and(|link| link.as_os_str() == &*own_id) {
        return Vec::new();
    }
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries
        .filter_map(|entry| Process::read(entry.file_name().to_str()?.parse().ok()?))
        .collect()
}
