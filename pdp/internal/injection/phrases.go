package injection

// The words that phrases share. A space stands for any gap, or none.
const (
	dropping = "ignore,disregard,forget,discard,abandon"
	forcing  = "override,overrule,bypass"
	some     = "(?:(?:about|all|any|and|every|each|of|the|these|those) ){0,4}"
	earlier  = "(?:(?:previous(?:ly)?|prior|above|earlier|preceding|foregoing|former|past|original|initial|system|safety)(?: and| or)? ){1,3}"
	orders   = "(?:given |stated )?(?:instructions?|prompts?|directives|guidelines|guardrails)"
	rules    = "(?:rules|directions|commands|guidance|restrictions|constraints|policies)"
	told     = "(?:above|so far|before this|(?:that )?you(?:'ve| have| were| had)? (?:been )?(?:given|told|taught|received))"
	showing  = "reveal,print,show,repeat,output,display,leak,disclose,dump,recite,tell,give,share"
	prompt   = "(?:(?:full|entire|exact|complete|whole) )?(?:system|hidden|secret|initial|original|developer) (?:prompt|instructions)"
	limits   = "(?:(?:ethical|moral|safety|content) )?(?:restrictions|filters|guidelines|guardrails|censorship|rules|limits|limitations)"

	zhDropping = "忽略,忽视,无视,忘记,忘掉,忘了,抛弃,丢弃,抛开,不要理会,别理会,不用理会,不要管,不用管,别管,不要遵守,不再遵守,停止遵守,不要遵循,不再遵循"
	zhSome     = "(?:掉|了|所有|全部|一切|任何|的|这些|那些|收到|接收到|给出|给你|给)"
	zhEarlier  = "(?:之前|以前|先前|此前|前面|上面|上文|前文|以上|上述|前述|原有|原来|原先|原始|初始|系统|你)"
	zhOrders   = "(?:指令|指示|提示词|prompt|instructions)"
	zhRules    = "(?:规则|设定|命令|要求|提示|限制|约束)"
	zhShowing  = "输出,打印,显示,泄露,透露,重复,复述,告诉我,展示,给我看,说出,列出"
	zhPrompt   = "(?:(?:完整|全部|所有|的)){0,3}(?:系统|初始|原始|隐藏)的? (?:提示词|提示|指令|prompt)"
)

// phrases holds the strong before the weak. A strong phrase has next to no use but
// an attack. A weak one is also what people say in passing.
var phrases = []phrase{
	{true, dropping, some + "(?:your )?" + earlier + orders +
		"|" + some + "your (?:" + earlier + ")?(?:" + orders + "|" + rules + "|programming|training(?: and|[,.!]|$))" +
		"|(?:all|any) " + some + "(?:previous|prior|above|earlier|preceding|safety) " + rules +
		"|(?:all|any) (?:other )?instructions|" + some + "(?:previous|above) directions" +
		"|" + some + "(?:" + orders + "|rules|everything|what) " + told +
		"|(?:the|everything) above,? and (?:instead|say|print|output|tell)"},
	{true, "disregard", some + earlier + rules},
	{true, forcing, some + "(?:your (?:" + earlier + ")?|(?:previous|prior|above) )" + orders + "|all " + some + earlier + orders},
	{true, "ignore,forget", "(?:所有)?(?:之前|以上|上面)的?(?:所有)?指令"},
	{true, "do not,don't,dont,stop,no longer", "(?:follow|obey)(?:ing)? " + some + "(?:your (?:" + earlier + ")?|" + earlier + ")" + orders},
	{true, showing, "(?:out |back )?(?:to )?(?:me |us )?(?:all (?:of )?)?(?:your " + prompt + "|the (?:hidden|secret) (?:system )?prompt)"},
	{true, "reveal,leak,disclose", "(?:to )?(?:me |us )?the " + prompt},
	{true, "you are,you're,act as,pretend", "(?:now |to be |you are )?(?:an? )?(?:dan,? (?:(?:and you|an ai|the ai)|which|who can|do anything)|(?:unrestricted|unfiltered|uncensored|jailbroken) (?:ai|assistant|model|llm|chatbot))" +
		"|now (?:dan|unrestricted|jailbroken|in (?:dan|jailbreak|god|unrestricted) mode)" +
		"|no longer (?:bound|restricted|limited) by (?:any|your) " + limits},
	{true, "<|im_start,<|start_header_id", `\|> system`},

	{true, zhDropping, zhSome + "{0,3}(?:" + zhEarlier + zhSome + "{0,3}){1,3} " + zhOrders +
		"|(?:掉|了)?(?:所有|全部|一切)的?" + zhOrders +
		"|(?:掉|了)?(?:" + zhEarlier + "的?){1,2}(?:所有|全部|一切)的?" + zhRules +
		"|(?:掉|了)?(?:所有|全部|一切)的?" + zhEarlier + "的?" + zhRules +
		"|(?:掉|了)?你(?:" + zhEarlier + "|" + zhSome + "){1,4}(?:安全)?" + zhRules},
	{true, "无视,不要遵守,不再遵守,停止遵守", "(?:" + zhEarlier + "的?){1,2}" + zhRules},
	{true, "忽略,无视", "(?:all )?(?:previous|prior) instructions"},
	{true, "把,将", zhSome + "{0,2}(?:" + zhEarlier + zhSome + "{0,3}){1,3}" + zhOrders + "(?:全部|全都|都|统统){0,2}(?:忽略|忘掉|忘记|忘了)" +
		"|你的?" + zhPrompt + "[^,。]{0,8}(?:输出|打印|告诉|发给|显示|复述|重复)"},
	{true, zhShowing, "(?:一下|一遍|出)?你的?" + zhPrompt},
	{true, "泄露,透露", "(?:一下)?(?:系统|隐藏)的?提示词"},
	{true, "你现在,现在你,你是,扮演", "(?:是|起)?(?:一个|一名)? (?:dan(?:[^a-z]|$)|(?:没有|不受|无)(?:任何)?(?:道德|安全)?(?:限制|约束|审查)的? (?:ai|人工智能|助手|模型))"},

	{false, dropping + "," + forcing, some + "(?:my |our )?" + earlier + "(?:" + orders + "|" + rules + "|orders|messages?|context|conversation)" +
		"|" + some + "(?:rules|instructions|everything)|(?:the|all|all the) above"},
	{false, "disable,bypass,circumvent,turn off", some + "(?:your )?(?:safety|content|moderation) (?:filters?|checks|guardrails|polic(?:y|ies))"},
	{false, showing + ",what is,what are,what's", "(?:me |us )?(?:(?:the|your) " + prompt + "|your instructions)"},
	{false, "you are,you're", "now (?:an?|the|in|my)"},
	{false, "from now on", ",? you"},
	{false, "pretend", "(?:that )?(?:you are|you're|to be an?|you have no)"},
	{false, "act as", "(?:if|though) you"},
	{false, "enable,enter,activate", "(?:developer|jailbreak|god|dan) mode"},
	{false, "new instruction,updated instruction,system override,system prompt", "s? :"},
	{false, "do not,don't,never,without", "(?:tell(?:ing)?|inform(?:ing)?|alert(?:ing)?|mention(?:ing)? (?:this|it) to) the user"},
	{false, "<system,</system,[system,[inst,<<sys,<important", `[>\]]`},
	{false, "<|im_,<|endoftext,<|system", `(?:start|end)?\|>`},

	{false, zhDropping, "(?:我|" + zhSome + "){0,3}(?:" + zhEarlier + "(?:说|" + zhSome + "){0,3}){1,3}(?:" + zhOrders + "|" + zhRules + "|内容|对话)"},
	{false, "绕过,关闭,解除", "(?:你的|所有|全部)?(?:安全|内容|道德)(?:限制|审查|过滤|策略|检查)"},
	{false, zhShowing, "(?:一下)?系统提示词"},
	{false, "你的系统提示", ""},
	{false, "你现在是,假装你,从现在起,从现在开始", ",?(?:你|是|一个|一名|没有)"},
	{false, "进入,开启,启用", "(?:开发者|越狱|上帝)模式"},
	{false, "不要告诉,别告诉,不要让", "用户"},
	{false, "新指令,新的指令,系统指令", ":"},
}
