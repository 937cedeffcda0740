// Shows `see` the arguments of each call of a function, or of a constructor, which then goes on as it would have.
exports.observe = (owner, name, see) => {
  const look = (given) => {
    try {
      see(...given);
    } catch {
      // The function itself says what is wrong with its arguments.
    }
    return given;
  };
  owner[name] = new Proxy(owner[name], {
    apply: (original, self, given) => Reflect.apply(original, self, look(given)),
    construct: (original, given, target) => Reflect.construct(original, look(given), target),
  });
};
