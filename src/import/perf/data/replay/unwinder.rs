//! Finds a sample's user frames in its copy of the stack, looking up the rule for each place once.

use bstr::ByteSlice;

use crate::import::perf::data::batch::{AddressRole, PlaceId};
use crate::import::perf::data::file::record::Mode;
use crate::import::perf::data::file::sample::UserRegisters;
use crate::import::perf::data::file::words;
use crate::import::perf::data::machine::{AddressSpace, Machine};
use crate::model::{Id, id_type};
use crate::symbols::unwind::{Architecture, Callee, Cursor, Registers, Rule, Step, UnwindTables};
use crate::symbols::{LibraryId, LibraryKind, Search};
use crate::sys::hash::HashMap;

id_type! {
    /// A distinct rule. Most places share theirs with many others.
    struct RuleId;
}

pub struct Unwinder {
    /// The machine's own. A 32-bit process on it has another.
    architecture: Architecture,
    search: Search,
    /// `None` for a library that has no file to read rules from.
    tables: HashMap<LibraryId, Option<UnwindTables>>,
    jit_rules: HashMap<LibraryId, Option<Rule>>,
    /// By place; `None` until a stack is unwound through it.
    rule_at_place: Vec<Option<RuleId>>,
    rules: Vec<Rule>,
    rule_ids: HashMap<Rule, RuleId>,
}

impl Unwinder {
    pub fn new(architecture: Architecture, search: Search) -> Self {
        Self {
            architecture,
            search,
            tables: HashMap::default(),
            jit_rules: HashMap::default(),
            rule_at_place: Vec::new(),
            rules: Vec::new(),
            rule_ids: HashMap::default(),
        }
    }

    /// Prepares to append the user frames of one sample to `stack`.
    pub fn walk<'a>(
        &'a mut self,
        machine: &'a mut Machine,
        space: &'a AddressSpace,
        stack: &'a mut Vec<PlaceId>,
    ) -> StackWalk<'a> {
        StackWalk { unwinder: self, machine, space, stack, copy_start: 0, last_frames: [0; _] }
    }

    /// On arm64 a function may leave its return address in a register, where frame pointers do not lead. This
    /// is the caller that a chain from `leaf` has skipped for that reason, if it has.
    pub fn skipped_caller(
        &mut self,
        machine: &mut Machine,
        space: &AddressSpace,
        registers: UserRegisters,
        leaf: PlaceId,
    ) -> Option<PlaceId> {
        let (architecture, registers) = self.registers(registers)?;
        let address = architecture.without_signature(registers.get(architecture.link_register()?)?);
        let is_skipped = self.rule(machine, leaf, architecture).returns_through_register();
        is_skipped.then(|| machine.place(space, Mode::User, address, AddressRole::ReturnAddress))
    }

    /// Call this when the machine numbers its places anew.
    pub fn forget_places(&mut self) {
        self.rule_at_place.clear();
    }

    /// One line for each library whose rules proved damaged.
    pub fn warnings(&self, machine: &Machine) -> Vec<String> {
        let warning = |(id, tables): (&LibraryId, &Option<UnwindTables>)| {
            let path = machine.libraries[id.0 as usize].path.as_bstr();
            Some(format!(
                "{path} may lack callers: its unwinding rules are damaged ({})",
                tables.as_ref()?.damage()?
            ))
        };
        let mut warnings: Vec<String> = self.tables.iter().filter_map(warning).collect();
        warnings.sort();
        warnings.dedup();
        warnings
    }

    /// `None` for a kind of process that cannot be unwound.
    fn registers(&self, recorded: UserRegisters) -> Option<(Architecture, Registers)> {
        let architecture = match self.architecture {
            Architecture::X86_64 if recorded.is_32_bit => Architecture::X86,
            Architecture::Arm64 if recorded.is_32_bit => return None,
            own => own,
        };
        let mut registers = Registers::default();
        for (number, value) in recorded.iter() {
            if let Some(register) = architecture.perf_register(number) {
                registers.set(register, Some(value));
            }
        }
        Some((architecture, registers))
    }

    #[inline]
    fn rule(&mut self, machine: &Machine, place: PlaceId, architecture: Architecture) -> &Rule {
        let id = match self.rule_at_place.get(place.index()) {
            Some(&Some(id)) => id,
            _ => self.look_up_rule(machine, place, architecture),
        };
        &self.rules[id.index()]
    }

    pub fn tables(&mut self, machine: &Machine, id: LibraryId) -> Option<&mut UnwindTables> {
        let library = &machine.libraries[id.0 as usize];
        let load = || UnwindTables::load(library, &self.search, &machine.kernel);
        self.tables.entry(id).or_insert_with(load).as_mut().filter(|_| library.is_intact())
    }

    fn jit_rule(&mut self, machine: &Machine, id: LibraryId, architecture: Architecture) -> Option<Rule> {
        let find = || UnwindTables::jit_rule(&machine.libraries[id.0 as usize], &self.search, architecture);
        self.jit_rules.entry(id).or_insert_with(find).clone()
    }

    fn look_up_rule(&mut self, machine: &Machine, id: PlaceId, architecture: Architecture) -> RuleId {
        let place = machine.places.get(id);
        let recorded = place.library.and_then(|library| match self.tables(machine, library) {
            Some(tables) => tables.rule(place.offset, architecture),
            None => self.jit_rule(machine, library, architecture),
        });
        let rule = recorded.unwrap_or_else(|| Rule::frame_pointer(architecture));
        let rule_id = *self.rule_ids.entry(rule).or_insert_with_key(|rule| {
            self.rules.push(rule.clone());
            RuleId::from_index(self.rules.len() - 1)
        });
        self.rule_at_place.resize(machine.places.all().len(), None);
        self.rule_at_place[id.index()] = Some(rule_id);
        rule_id
    }
}

/// The unwinding of one sample.
pub struct StackWalk<'a> {
    unwinder: &'a mut Unwinder,
    machine: &'a mut Machine,
    space: &'a AddressSpace,
    stack: &'a mut Vec<PlaceId>,
    copy_start: u64,
    /// The stack pointers of the last frames that the walk has come to, innermost first.
    last_frames: [u64; 4],
}

/// Addresses in a stack whose walk has ended before its root.
#[derive(Clone, Copy)]
pub struct Cut {
    pub copy_start: u64,
    /// Where the last few of the frames that were found begin, and where the very last does.
    pub last_few_frames: u64,
    pub last_frame: u64,
}

impl StackWalk<'_> {
    /// Appends the user frames, leaf first, and says how the walk ended. Unless it reached the root, the last
    /// place stands for the unknown callers. `chain` is the addresses that frame pointers led to, if the sample
    /// has them.
    pub fn unwind(&mut self, registers: UserRegisters, copy: [&[u8]; 2], chain: &[u8]) -> Step {
        let start = self.unwinder.registers(registers).and_then(|(architecture, registers)| {
            Some((architecture, Cursor::new(architecture, registers, copy)?))
        });
        let Some((architecture, mut cursor)) = start else {
            self.stack.push(self.machine.unknown_callers());
            return Step::Lost;
        };
        let mut place = self.place(cursor.instruction());
        self.copy_start = cursor.stack_address();
        self.last_frames.fill(self.copy_start);
        let ending = loop {
            let [_, second, third, fourth] = self.last_frames;
            self.last_frames = [second, third, fourth, cursor.stack_address()];
            let mut rule = self.unwinder.rule(self.machine, place, architecture);
            if architecture == Architecture::X86_64 && cursor.lacks_frame_pointer(rule) {
                self.recover_frame_pointer(&mut cursor, place);
                rule = self.unwinder.rule(self.machine, place, architecture);
            }
            if rule.is_signal_frame() {
                // Nothing called this code. The handler returns to its first byte, and its name starts there.
                place = self.machine.place(
                    self.space,
                    Mode::User,
                    cursor.program_counter(),
                    AddressRole::Running,
                );
            }
            self.stack.push(place);
            match cursor.step(rule) {
                Step::Caller => place = self.place(cursor.instruction()),
                Step::Root => return Step::Root,
                ending => match self.follow_chain(&cursor, place, chain, architecture) {
                    Some(Step::Root) => return Step::Root,
                    _ => break ending,
                },
            }
            if !self.machine.places.get(place).is_code {
                break Step::Lost;
            }
        };
        // A leaf in no mapping, as during an exec, already reads as unknown.
        if self.stack.last().is_some_and(|&last| self.machine.places.get(last).library.is_some()) {
            self.stack.push(self.machine.unknown_callers());
        }
        ending
    }

    pub fn cut(&self) -> Cut {
        Cut {
            copy_start: self.copy_start,
            last_few_frames: self.last_frames[0],
            last_frame: self.last_frames[3],
        }
    }

    #[inline]
    fn place(&mut self, address: u64) -> PlaceId {
        self.machine.place(self.space, Mode::User, address, AddressRole::Running)
    }

    /// Goes on from the frame at `place`, whose caller is not in the copy, for as long as frames keep frame
    /// pointers. So Go is followed from one stack to another.
    fn follow_chain(
        &mut self,
        cursor: &Cursor,
        mut place: PlaceId,
        chain: &[u8],
        architecture: Architecture,
    ) -> Option<Step> {
        // The chain opens with the running instruction, which no frame pointer led to.
        let mut return_addresses = words(chain).skip(1 + cursor.depth_in_frame_chain(chain.len() / 8)?);
        loop {
            let rule = self.unwinder.rule(self.machine, place, architecture);
            if rule.is_outermost() {
                return Some(Step::Root);
            }
            let address = return_addresses.next().filter(|_| rule.keeps_frame_pointer(architecture))?;
            place = self.place(address.wrapping_sub(1));
            self.machine.places.get(place).is_code.then(|| self.stack.push(place))?;
        }
    }

    /// Finds the frame pointer of the frame at `place` in the stack, for a thread whose registers are not all
    /// known. A frame's variables may hold old return addresses, so any one is believed only where the prologue
    /// says that the frame ends. Further up it must be from a call of this very function.
    #[cold]
    fn recover_frame_pointer(&mut self, cursor: &mut Cursor, place: PlaceId) -> Option<()> {
        /// The most that a caller pushes as arguments.
        const ARGUMENTS_LEN: u64 = 32;
        let (unwinder, machine) = (&mut *self.unwinder, &*self.machine);
        let rule = unwinder.rule(machine, place, Architecture::X86_64).clone();
        let (library, offset) = (machine.places.get(place).library?, machine.places.get(place).offset);
        let tables = unwinder.tables(machine, library)?;
        let function = tables.function_start(offset);
        let size = tables.frame_size(offset, &rule);
        cursor.search_frame_pointer(size.least, |word, excess| {
            let Some(mapping) = self.space.mappings.get(word).filter(|mapping| mapping.is_code) else {
                return false;
            };
            let is_at_end = size.is_fixed && excess == 0;
            if machine.libraries[mapping.library.0 as usize].kind == LibraryKind::Jit {
                return is_at_end;
            }
            let tables = unwinder.tables(machine, mapping.library);
            match tables.and_then(|tables| tables.callee_before(word.wrapping_sub(mapping.bias))) {
                // Another function may have ended in a jump to this one.
                Some(Callee::At(start)) => is_at_end || mapping.library == library && function == Some(start),
                Some(Callee::Unknown) => size.is_fixed && excess <= ARGUMENTS_LEN,
                None => false,
            }
        });
        Some(())
    }
}
