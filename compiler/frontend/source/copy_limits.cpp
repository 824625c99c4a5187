#include "compiler/frontend/source/copy_limits.h"

#include <glslang/Include/intermediate.h>

namespace lockstep::compiler::frontend {
namespace {

using namespace glslang;

// As a double, since arrays of arrays can outgrow any integer.
double count_elements(const TType& type) {
  double count = type.isStruct() ? 0 : 1;
  for (size_t i = 0; type.isStruct() && i < type.getStruct()->size(); ++i)
    count += count_elements(*(*type.getStruct())[i].type);
  for (int i = 0; type.isArray() && i < type.getArraySizes()->getNumDims(); ++i)
    count *= type.getArraySizes()->getDimSize(i);
  return count;
}

// The variable that an expression is a part of has an explicit layout.
bool is_in_block(const TIntermTyped& operand) {
  if (operand.getQualifier().isUniformOrBuffer() || operand.isReference() ||
      operand.getBasicType() == EbtBlock)
    return true;
  const TIntermBinary* part = operand.getAsBinaryNode();
  return part != nullptr && is_in_block(*part->getLeft());
}

class CopyCounter : public TIntermTraverser {
 public:
  bool visitBinary(TVisit /*visit*/, TIntermBinary* node) override {
    const TOperator op = node->getOp();
    if (op == EOpEqual || op == EOpNotEqual) {
      count(*node->getLeft());
    } else if (op == EOpAssign) {
      count_if_in_block(is_in_block(*node->getLeft()) ? node->getLeft() : node->getRight());
    }
    return true;
  }

  // Calls and constructors.
  bool visitAggregate(TVisit /*visit*/, TIntermAggregate* node) override {
    if (node->getOp() == EOpFunctionCall || node->isConstructor()) {
      for (TIntermNode* argument : node->getSequence()) count_if_in_block(argument);
    }
    return true;
  }

  bool visitBranch(TVisit /*visit*/, TIntermBranch* node) override {
    count_if_in_block(node->getExpression());
    return true;
  }

  bool visitSelection(TVisit /*visit*/, TIntermSelection* node) override {
    if (node->getBasicType() != EbtVoid) {
      count_if_in_block(node->getTrueBlock());
      count_if_in_block(node->getFalseBlock());
    }
    return true;
  }

  const TIntermNode* excessive = nullptr;

 private:
  void count_if_in_block(TIntermNode* node) {
    const TIntermTyped* operand = node != nullptr ? node->getAsTyped() : nullptr;
    if (operand != nullptr && operand->getType().containsArray() && is_in_block(*operand))
      count(*operand);
  }

  void count(const TIntermTyped& operand) {
    if (!operand.getType().containsArray() || operand.getType().containsOpaque()) return;
    elements_ += count_elements(operand.getType());
    if (elements_ > kMaxCopiedElements && excessive == nullptr) excessive = &operand;
  }

  double elements_ = 0;
};

}  // namespace

const TIntermNode* find_excessive_copy(TIntermNode& root) {
  CopyCounter counter;
  root.traverse(&counter);
  return counter.excessive;
}

}  // namespace lockstep::compiler::frontend
