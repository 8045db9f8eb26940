//! Self cost that moved from one function to another: a rename, an inlining, or code split off.
//!
//! A *site* is a function's self cost under one *anchor*: its nearest caller that both sides have. Passing over
//! the other callers keeps sites in place when a whole module is renamed. A site that lost cost can pay for the
//! rise of a function close to it.

use super::functions::FunctionId;
use super::noise::{Noise, Spread};
use super::pooled::Pooled;
use super::receipt::Receipt;
use super::sides::BySide;
use crate::model::Id;
use crate::sys::hash::HashMap;

/// A site with no more than this part left has vanished, and one that had no more than this part is fresh.
const TRACE: f64 = 0.2;
/// A change of so many standard deviations is clear. This is no verdict: a move only ever excuses a rise.
pub const CLEAR_DEVIATIONS: f64 = 2.0;
/// Code split off a large function takes little of it, so there a weaker sign of a fall will do.
const SPLIT_DEVIATIONS: f64 = 1.0;
/// Where the stacks leave doubt, the rise must be at least this part of the fall that is to pay for it.
const MATCHING_PART: f64 = 0.5;
/// A kinship that is one rank less likely counts like a mismatch in size of about 15%.
const DOUBT_PER_RANK: f64 = 0.15;
/// Only so many of the largest rises and falls are paired one by one, since the work grows with the square.
const MOST_PAIRED: usize = 512;

/// How a function that rose stands to a site that fell. The likeliest explanation comes first.
#[derive(Clone, Copy, PartialEq)]
enum Kinship {
    /// The function that rose is fresh under the same anchor.
    Renamed,
    /// The function that rose is the site's anchor.
    Inlined,
    /// The function that rose is called by the one that fell.
    SplitOff,
    /// The function that rose has the same anchor, and has callees. With frame pointers, a leaf that sets up no
    /// frame hangs under its caller's caller, so inlining that leaf looks like this.
    InlinedWithoutFrame,
    /// Like `InlinedWithoutFrame`, but the function that rose is never seen to call anything.
    Beside,
}

/// A fall, by the index of its site, and a rise that it may explain.
struct Pair {
    site: usize,
    function: FunctionId,
    kinship: Kinship,
    doubt: f64,
}

struct Site {
    anchor: Option<FunctionId>,
    leaf: FunctionId,
    amount: BySide<f64>,
    /// How much of its fall has paid for rises.
    spent: f64,
}

pub struct MovedWork {
    /// By function.
    pub receipts: Vec<Receipt>,
    /// By row: the part of the stack's rise or fall that is only moved work.
    pub moved_parts: Vec<f64>,
}

struct Sites<'a> {
    pooled: &'a Pooled,
    noise: &'a Noise,
    sites: Vec<Site>,
    /// The index in `sites` of each anchor and leaf.
    index: HashMap<(Option<FunctionId>, FunctionId), usize>,
    /// By function: whether it is ever seen to call another.
    has_callees: Vec<bool>,
    receipts: Vec<Receipt>,
}

impl MovedWork {
    pub fn find(pooled: &Pooled, noise: &Noise) -> Self {
        let mut sites = Sites {
            pooled,
            noise,
            sites: Vec::new(),
            index: HashMap::default(),
            has_callees: vec![false; pooled.functions.len()],
            receipts: vec![Receipt::default(); pooled.functions.len()],
        };
        let site_of_row: Vec<Option<usize>> =
            pooled.rows().map(|(stack, amount)| sites.add(stack, amount)).collect();
        sites.pay_in_pairs();
        sites.pay_the_rest();
        let moved_part = |site: Option<usize>| site.map_or(0.0, |site| sites.moved_part(&sites.sites[site]));
        Self { moved_parts: site_of_row.into_iter().map(moved_part).collect(), receipts: sites.receipts }
    }
}

impl Sites<'_> {
    fn add(&mut self, stack: &[FunctionId], amount: BySide<f64>) -> Option<usize> {
        let (&leaf, callers) = stack.split_last()?;
        callers.iter().for_each(|caller| self.has_callees[caller.index()] = true);
        let is_anchor = |&caller: &FunctionId| {
            caller != leaf && self.pooled.functions.get(caller).is_judged && !self.is_one_sided(caller)
        };
        let anchor = callers.iter().rev().copied().find(is_anchor);
        let index = *self.index.entry((anchor, leaf)).or_insert_with(|| {
            self.sites.push(Site { anchor, leaf, amount: BySide::default(), spent: 0.0 });
            self.sites.len() - 1
        });
        self.sites[index].amount += amount;
        Some(index)
    }

    fn is_one_sided(&self, function: FunctionId) -> bool {
        self.pooled.cost(function).total.is_one_sided()
    }

    fn rise(&self, function: FunctionId) -> f64 {
        self.pooled.cost(function).own.amount.rise()
    }

    fn unpaid(&self, function: FunctionId) -> f64 {
        self.rise(function) - self.receipts[function.index()].amount
    }

    fn moved_part(&self, site: &Site) -> f64 {
        match self.receipts[site.leaf.index()].amount {
            received if received > 0.0 => received / self.rise(site.leaf),
            _ if site.spent > 0.0 => site.spent / -site.amount.rise(),
            _ => 0.0,
        }
    }

    /// Lets each fall pay for the rises near it, those of likeliest kinship and most equal size first.
    fn pay_in_pairs(&mut self) {
        let has_risen = |&function: &FunctionId| {
            self.rise(function) > 0.0
                && self.noise.changed_by(self.pooled.cost(function).own.amount, CLEAR_DEVIATIONS)
        };
        let mut risen: Vec<FunctionId> = self.pooled.functions.ids().filter(has_risen).collect();
        risen.sort_by(|&a, &b| self.rise(b).total_cmp(&self.rise(a)));
        let mut fallen: Vec<usize> =
            (0..self.sites.len()).filter(|&at| self.sites[at].amount.rise() < 0.0).collect();
        fallen.sort_by(|&a, &b| self.sites[a].amount.rise().total_cmp(&self.sites[b].amount.rise()));
        let mut pairs = Vec::new();
        for &site in fallen.iter().take(MOST_PAIRED) {
            let fall_deviations = -self.noise.deviation(self.sites[site].amount, Spread::USUAL);
            for &function in risen.iter().take(MOST_PAIRED) {
                if let Some(kinship) = self.kinship(&self.sites[site], fall_deviations, function) {
                    let mismatch = libm::log(self.rise(function) / -self.sites[site].amount.rise()).abs();
                    let doubt = mismatch + DOUBT_PER_RANK * f64::from(kinship as u8);
                    pairs.push(Pair { doubt, site, function, kinship });
                }
            }
        }
        pairs.sort_by(|a, b| a.doubt.total_cmp(&b.doubt));
        for Pair { site, function, kinship, .. } in pairs {
            let unpaid = self.unpaid(function);
            let site = &mut self.sites[site];
            let left = -site.amount.rise() - site.spent;
            // What noise leaves over from a rename is no excuse for a neighbour.
            if kinship == Kinship::Renamed || left >= site.spent {
                site.spent += left.min(unpaid);
                self.receipts[function.index()].add(site.leaf, left.min(unpaid));
            }
        }
    }

    /// `None` if the fall of `site` cannot explain the rise of `function`.
    fn kinship(&self, site: &Site, fall_deviations: f64, function: FunctionId) -> Option<Kinship> {
        // A site that only frees more than before has no work to hand over.
        if site.leaf == function || site.amount.before <= 0.0 {
            return None;
        }
        let is_clear = fall_deviations >= CLEAR_DEVIATIONS;
        let has_vanished =
            site.amount.after <= TRACE * site.amount.before && (is_clear || self.is_one_sided(site.leaf));
        let matches = self.rise(function) >= MATCHING_PART * -site.amount.rise();
        let can_pay = has_vanished || is_clear && matches;
        let risen_under = |anchor| {
            let amount = self.sites[*self.index.get(&(anchor, function))?].amount;
            (amount.rise() > 0.0).then_some(amount)
        };
        let is_fresh = |amount: BySide<f64>| amount.before <= TRACE * amount.after;
        if site.anchor == Some(function) {
            return can_pay.then_some(Kinship::Inlined);
        }
        if let Some(amount) = risen_under(Some(site.leaf))
            && (can_pay || is_fresh(amount) && fall_deviations >= SPLIT_DEVIATIONS)
        {
            return Some(Kinship::SplitOff);
        }
        match risen_under(site.anchor) {
            Some(amount) if is_fresh(amount) => can_pay.then_some(Kinship::Renamed),
            _ if site.amount.after != 0.0 || !has_vanished => None,
            // Once it calls nothing more, the caller may have lost its own frame, and so its old site.
            _ if !self.index.contains_key(&(site.anchor, function)) => None,
            _ if self.has_callees[function.index()] => Some(Kinship::InlinedWithoutFrame),
            _ => matches.then_some(Kinship::Beside),
        }
    }

    /// Under each anchor, shares out what is left of the vanished functions among the new ones. This takes care
    /// of the many that are too small to be paired.
    fn pay_the_rest(&mut self) {
        #[derive(Default)]
        struct Account {
            offered: Receipt,
            wanted: f64,
        }
        let mut accounts = HashMap::<Option<FunctionId>, Account>::default();
        let mut open_sites = Vec::new();
        for (index, site) in self.sites.iter().enumerate().filter(|(_, site)| self.is_one_sided(site.leaf)) {
            let open = site.amount.rise() * (1.0 - self.moved_part(site));
            let account = accounts.entry(site.anchor).or_default();
            if open > 0.0 {
                account.wanted += open
            } else {
                account.offered.add(site.leaf, -open)
            }
            open_sites.push((index, open));
        }
        for (index, open) in open_sites {
            let site = &mut self.sites[index];
            let Account { offered, wanted } = accounts[&site.anchor];
            let Some(payer) = offered.payer.filter(|_| wanted > 0.0) else { continue };
            let paid = offered.amount.min(wanted);
            if open > 0.0 {
                self.receipts[site.leaf.index()].add(payer, open * paid / wanted);
            } else {
                site.spent -= open * paid / offered.amount;
            }
        }
    }
}
