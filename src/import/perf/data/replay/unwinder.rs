//! Finds a sample's user frames in its copy of the stack, looking up the rule for each place once.

use bstr::ByteSlice;

use crate::import::perf::data::batch::{PlaceId, Role};
use crate::import::perf::data::file::record::Mode;
use crate::import::perf::data::file::sample::UserRegisters;
use crate::import::perf::data::machine::{AddressSpace, Machine};
use crate::model::{Id, id_type};
use crate::symbols::unwind::{Architecture, Cursor, Registers, Rule, Step, UnwindTables};
use crate::symbols::{LibraryId, Search};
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
            rule_at_place: Vec::new(),
            rules: Vec::new(),
            rule_ids: HashMap::default(),
        }
    }

    /// Appends the user frames to `stack`, leaf first, and says how the walk ended. Unless it reached the root,
    /// the last place stands for the unknown callers.
    pub fn unwind(
        &mut self,
        machine: &mut Machine,
        space: &AddressSpace,
        registers: UserRegisters,
        copy: &[u8],
        stack: &mut Vec<PlaceId>,
    ) -> Step {
        let start = self.registers(registers).and_then(|(architecture, registers)| {
            Some((architecture, Cursor::new(architecture, registers, copy)?))
        });
        let Some((architecture, mut cursor)) = start else {
            stack.push(machine.unknown_callers());
            return Step::Lost;
        };
        let mut place = machine.place(space, Mode::User, cursor.instruction(), Role::Running);
        let ending = loop {
            let rule = self.rule(machine, place, architecture);
            if rule.is_signal_frame() {
                // Nothing called this code. The handler returns to its first byte, and its name starts there.
                place = machine.place(space, Mode::User, cursor.program_counter(), Role::Running);
            }
            stack.push(place);
            match cursor.step(rule) {
                Step::Caller => place = machine.place(space, Mode::User, cursor.instruction(), Role::Running),
                Step::Root => return Step::Root,
                ending => break ending,
            }
            if !machine.places.get(place).is_code {
                break Step::Lost;
            }
        };
        // A leaf in no mapping, as during an exec, already reads as unknown.
        if stack.last().is_some_and(|&last| machine.places.get(last).library.is_some()) {
            stack.push(machine.unknown_callers());
        }
        ending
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
        is_skipped.then(|| machine.place(space, Mode::User, address, Role::ReturnAddress))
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

    fn look_up_rule(&mut self, machine: &Machine, id: PlaceId, architecture: Architecture) -> RuleId {
        let place = machine.places.get(id);
        let recorded = place.library.and_then(|library| {
            let load =
                || UnwindTables::load(&machine.libraries[library.0 as usize], &self.search, &machine.kernel);
            self.tables.entry(library).or_insert_with(load).as_mut()?.rule(place.offset, architecture)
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
