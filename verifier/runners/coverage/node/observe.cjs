// Shows `see` each call of a function or a constructor, which then goes on, with other arguments if `see` returns any.
exports.observe = (owner, name, see) => {
  const look = (self, given) => {
    try {
      return see.apply(self, given) ?? given;
    } catch {
      // The function itself says what is wrong with its arguments.
      return given;
    }
  };
  owner[name] = new Proxy(owner[name], {
    apply: (original, self, given) => Reflect.apply(original, self, look(self, given)),
    construct: (original, given, target) => Reflect.construct(original, look(undefined, given), target),
  });
};
