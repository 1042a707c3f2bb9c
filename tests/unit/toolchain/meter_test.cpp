// Each instruction costs one compute unit, so the expected counts come from counting by hand.
#include "toolchain/sbpf/meter/meter.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace hardtack::sbpf {
namespace {

using Text = std::vector<Instruction>;

Instruction make(int opcode, int destination, int source, int offset, int immediate) {
  return {std::uint8_t(opcode), std::uint8_t(destination), std::uint8_t(source),
          std::int16_t(offset), immediate};
}

Instruction set(int r, int value) { return make(0xb7, r, 0, 0, value); }
Instruction copy(int r, int from) { return make(0xbf, r, from, 0, 0); }
Instruction add(int r, int value) { return make(0x07, r, 0, 0, value); }
Instruction add_register(int r, int other) { return make(0x0f, r, other, 0, 0); }
Instruction and_register(int r, int other) { return make(0x5f, r, other, 0, 0); }
Instruction load(int r, int base, int offset) { return make(0x79, r, base, offset, 0); }
Instruction load_half(int r, int base, int offset) { return make(0x69, r, base, offset, 0); }
Instruction store(int base, int offset, int r) { return make(0x7b, base, r, offset, 0); }
Instruction put(int base, int offset, int value) { return make(0x7a, base, 0, offset, value); }
Instruction jump(int leap) { return make(opcode::jump, 0, 0, leap, 0); }
Instruction if_equal(int r, int value, int leap) { return make(0x15, r, 0, leap, value); }
Instruction if_unequal(int r, int value, int leap) { return make(0x55, r, 0, leap, value); }
Instruction call(int leap) { return make(opcode::call, 0, call_within_program, 0, leap); }
Instruction leave() { return make(opcode::exit, 0, 0, 0, 0); }
Instruction idle() { return set(0, 0); }

/// Of a function that is given an unknown in r1, and 64 unknown bytes at r2. Paths meet only below
/// the outermost function, so it is called from another, whose two instructions are not counted.
std::int64_t bound_of(Text text) {
  text.insert(text.begin(), {call(1), leave()});
  const Program program{.text = text};
  Memory memory(program.data);
  const Word arguments[] = {Word(), known(memory.add_unknowns(64))};
  const std::vector<Outcome> outcomes =
      Meter(program).call(text_address, arguments, memory, 1 << 20);
  return std::ranges::max(outcomes, {}, &Outcome::units).units - 2;
}

TEST(Meter, TakesTheLongerWayWhicheverItIs) {
  EXPECT_EQ(bound_of({if_equal(1, 0, 2), idle(), idle(), leave()}), 4);
  EXPECT_EQ(bound_of({if_equal(1, 0, 1), leave(), idle(), idle(), idle(), leave()}), 5);
}

TEST(Meter, TakesOnlyTheWayThatAKnownValueChooses) {
  EXPECT_EQ(bound_of({set(3, 7), if_equal(3, 7, 2), idle(), idle(), leave()}), 3);
}

TEST(Meter, JoinsPathsAtEachTurnOfALoopWhoseTailIsDuplicated) {
  EXPECT_EQ(bound_of({set(3, 0), if_equal(1, 0, 3), add(3, 1), if_unequal(3, 10'000, -3), leave(),
                      idle(), add(3, 1), if_unequal(3, 10'000, -7), leave()}),
            1 + 10'000 * 4 + 1);
}

TEST(Meter, JoinsPathsWhoseArmLiesAfterTheLoop) {
  EXPECT_EQ(bound_of({set(3, 0), if_equal(1, 0, 3), add(3, 1), if_unequal(3, 10'000, -3), leave(),
                      idle(), jump(-5)}),
            1 + 10'000 * 5 + 1);
}

TEST(Meter, BoundsALoopThatMayStopEarlyAndCountsOnTheStack) {
  EXPECT_EQ(bound_of({put(10, -8, 0), if_equal(1, 0, 4), load(3, 10, -8), add(3, 1),
                      store(10, -8, 3), if_unequal(3, 10'000, -5), leave()}),
            1 + 10'000 * 5 + 1);
}

TEST(Meter, RefusesALoopThatOnlyTheDataEnds) {
  EXPECT_THROW(bound_of({add(1, -1), if_unequal(1, 0, -2), leave()}), Overrun);
}

TEST(Meter, KnowsThatNothingAndZeroIsZero) {
  EXPECT_EQ(bound_of({set(3, 0), and_register(1, 3), if_unequal(1, 0, -1), leave()}), 4);
}

/// Three instructions if r3 is known to be `value`, and otherwise five.
Text then_test(Text text, Instruction load_r3, int value) {
  text.insert(text.end(), {load_r3, if_equal(3, value, 2), idle(), idle(), leave()});
  return text;
}

TEST(Meter, RemembersWhatIsStoredAcrossTwoWords) {
  EXPECT_EQ(bound_of(then_test({put(2, 6, 0x123456)}, load_half(3, 2, 7), 0x1234)), 1 + 3);
  EXPECT_EQ(bound_of(then_test({put(2, 6, 0)}, load_half(3, 2, 13), 0)), 1 + 5);
}

TEST(Meter, ForgetsWhatOnlyOnePathChanges) {
  for (const int base : {2, 10}) {
    const int offset = base == 10 ? -8 : 8;
    for (const int value : {1, 2}) {
      const Text skips = {put(base, offset, 1), if_equal(1, 0, 1), put(base, offset, 2)};
      EXPECT_EQ(bound_of(then_test(skips, load(3, base, offset), value)), 3 + 5);
      const Text leaps = {put(base, offset, 1), if_equal(1, 0, 1), jump(1), put(base, offset, 2)};
      EXPECT_EQ(bound_of(then_test(leaps, load(3, base, offset), value)), 3 + 5);
    }
  }
}

TEST(Meter, LetsAScatterChangeDataButNotTheStack) {
  const Text scatter = {put(2, 8, 1), put(10, -8, 1), add_register(1, 2), put(1, 0, 9)};
  EXPECT_EQ(bound_of(then_test(scatter, load(3, 2, 8), 1)), 4 + 5);
  EXPECT_EQ(bound_of(then_test(scatter, load(3, 10, -8), 1)), 4 + 3);
}

TEST(Meter, LetsAnIndexIntoTheFrameChangeTheFrame) {
  const Text scatter = {put(10, -8, 1), copy(4, 10), add(4, -32), add_register(4, 1), put(4, 0, 9)};
  EXPECT_EQ(bound_of(then_test(scatter, load(3, 10, -8), 1)), 5 + 5);
}

TEST(Meter, FollowsAFunctionWhoseArgumentIsKnownAfterOneWhoseArgumentIsNot) {
  EXPECT_EQ(bound_of({put(2, 0, 0), call(3), set(1, 0), call(1), leave(), if_equal(1, 0, 2), idle(),
                      idle(), leave()}),
            5 + 4 + 2);
}

TEST(Meter, KeepsTheCallersRegistersAndFrame) {
  const Text text = {put(2, 0, 0),    set(6, 1),          put(10, -8, 1),    call(5),
                     load(3, 10, -8), add_register(3, 6), if_equal(3, 2, 1), idle(),
                     leave(),         set(6, 5),          put(10, -8, 5),    leave()};
  EXPECT_EQ(bound_of(text), 8 + 3);
}

}  // namespace
}  // namespace hardtack::sbpf
